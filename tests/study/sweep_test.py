import hashlib
import json
import os
import resource
import shutil
import signal
import statistics

import pytest

ONE_CORE = "format: 1\ndevices: {cpu: {kind: cpu, idle_power: 10W, busy_power: 100W}}\n"
TWO_TASKS = "format: 1\ntasks: [&t {time: {cpu: 18s}}, *t]\n"


def test_each_row_is_the_single_run_that_it_names(bench):
    vary = {"devices.gpu.memory": ["32MiB", "1 GB"], "workload.tiles": [4, 5]}
    bench.study(bench.small | {"workloads": "lu", "evictions": ["lru", "belady"], "vary": vary, "runs": 2, "seed": 7})
    rows = bench.rows()
    assert len(rows) == 32
    assert {row["devices.gpu.memory"] for row in rows} == {"33554432", "1000000000"}
    assert {row["seed"] for row in rows} == {"7", "8"}
    for row in rows[::5]:
        flags = {name: row[name] for name in ("platform", "scheduler", "eviction", "engine", "seed", "noise")}
        flags |= {
            "workload": f"lu:tiles={row['workload.tiles']}",
            "set": f"devices.gpu.memory={row['devices.gpu.memory']}B",
        }
        single = json.loads(bench.run("run", "--json", *(f"--{name}={value}" for name, value in flags.items())))
        numbers = {name: value for name, value in single.items() if type(value) in (int, float) and name != "format"}
        assert {name: float(row[name]) for name in numbers} == numbers
        assert float(row["starved_s"]) == pytest.approx(sum(worker["starved_s"] for worker in single["workers"]))


def test_energy_delay_cost_and_front_match_arithmetic(bench):
    bench.write("in/p.yaml", ONE_CORE)
    bench.write("in/g.yaml", TWO_TASKS)
    study = {"format": 1, "platforms": "p.yaml", "workloads": "g.yaml", "schedulers": "eager", "noise": "none"}
    bench.write("in/s.yaml", study | {"vary": {"devices.cpu.count": [1, 2, 3]}, "price_per_kwh": 0.5, "runs": 2})
    bench.run("study", "in/s.yaml", "--out", "out")
    columns = ("makespan_s", "energy_j", "energy_delay_js", "energy_cost")
    summary = bench.rows("out/summary.csv")
    expected = [[36, 3600, 129600, 0.0005], [18, 3600, 64800, 0.0005], [18, 3780, 68040, 0.000525]]
    for row, figures in zip(summary, expected, strict=True):
        assert [float(row[name]) for name in columns] == pytest.approx(figures)
    assert [row["on_pareto_front"] for row in summary] == ["false", "true", "false"]
    steps = [
        (row["from"], row["metric"], float(row["difference"]), row["is_clear"])
        for row in bench.rows("out/differences.csv")
    ]
    assert steps == [
        ("1", "makespan_s", -18, "true"),
        ("1", "energy_j", 0, "false"),
        ("2", "makespan_s", 0, "false"),
        ("2", "energy_j", 180, "true"),
    ]


def test_equal_policies_share_a_rank(bench):
    printed = bench.study(bench.small | {"schedulers": ["ws", "dmdas", "dmdas:beta=1"], "vary": {}, "runs": 8})
    assert "dmdas and dmdas:beta=1 lead, with at least" in printed
    assert "less time than ws; no clear difference between them" in printed
    summary = bench.rows("out/summary.csv")
    assert [row["makespan_rank"] for row in summary] == ["3", "1", "1"]
    assert float(summary[0]["makespan_s"]) == pytest.approx(
        statistics.mean(float(row["makespan_s"]) for row in bench.rows()[:8])
    )


# On tasks that are alike, prio is eager in another order: their runs differ, and their means do not.
def test_a_scheduler_is_rarely_told_from_an_equivalent_of_itself(bench):
    bench.write("p.yaml", "format: 1\ndevices: {cpu: {kind: cpu, count: 3}}\n")
    bench.write("g.yaml", {"format": 1, "tasks": [{"time": {"cpu": "1s"}, "priority": rank} for rank in range(20)]})
    command = [
        "compare",
        "--platform=p.yaml",
        "--workload=g.yaml",
        "--scheduler=eager",
        "--scheduler=prio",
        "--noise=20%",
    ]
    trials, runs = 200, 5
    verdicts = []
    for trial in range(trials):
        comparison = json.loads(bench.run(*command, f"--runs={runs}", f"--seed={1 + trial * runs}", "--json"))
        (difference,) = comparison["differences"]
        assert difference["low"] < difference["high"]
        verdicts.append(comparison["makespan_verdict"]["winner"] is not None)
    print(sum(verdicts), "false verdicts in", trials)
    assert 2 <= sum(verdicts) <= 17  # a true 5% falls in this range 99 times in 100


def test_jobs_and_shards_change_no_byte(bench):
    bench.study(bench.small, "--jobs", 1)
    bench.study(bench.small, "--jobs", 5, out="parallel")
    for shard in (1, 2, 3):
        bench.study(bench.small, "--shard", f"{shard}/3", out=f"part{shard}")
        assert bench.kept_runs(f"part{shard}") == 4
    assert "4 of 12 runs did not finish" in bench.study(
        bench.small, "--merge", "part1", "part3", out="merged", status=3
    )
    assert [row["status"] for row in bench.rows("merged/results.csv")] == ["ok", "missing", "ok"] * 4
    bench.study(bench.small, "--merge", "part2", out="merged")
    for name in ("results.csv", "summary.csv", "differences.csv", "manifest.json", "report.html"):
        assert len({(bench.folder / out / name).read_bytes() for out in ("out", "parallel", "merged")}) == 1, name
    assert "another study" in bench.study(bench.small | {"noise": "3%"}, "--merge", "part1", out="other", status=2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_study_resumes(bench, stop):
    bench.study(bench.slow, out="whole")
    process = bench.start(
        "study",
        "study.yaml",
        "--out",
        "out",
        "--jobs",
        1,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    bench.wait_until(lambda: bench.kept_runs() >= 3)
    os.killpg(process.pid, stop)
    process.communicate()
    kept = bench.kept_runs()
    assert kept < 48
    assert f"{kept} were done before" in bench.study(bench.slow)
    assert bench.kept_runs() == 48
    assert bench.results() == bench.results("whole")


def test_a_full_disk_is_named_and_loses_no_finished_run(bench):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    message = bench.study(bench.small, status=2, preexec_fn=fill_up)
    kept = bench.kept_runs()
    assert 0 < kept < 12
    assert f"{kept} finished runs are kept" in message
    assert f"{kept} were done before" in bench.study(bench.small)
    bench.study(bench.small, out="whole")
    assert bench.results() == bench.results("whole")


def test_changed_inputs_rerun_only_what_they_affect(bench):
    bench.write("p.yaml", ONE_CORE)
    bench.write("g.yaml", TWO_TASKS)
    bench.write("h.yaml", TWO_TASKS)
    study = {"format": 1, "platforms": "p.yaml", "workloads": ["g.yaml", "h.yaml"], "schedulers": ["eager"], "runs": 2}
    assert "4 runs with 8 tasks" in bench.study(study, "--dry-run")
    assert not (bench.folder / "out").exists()
    bench.study(study)
    assert "0 runs with 0 tasks" in bench.study(study | {"name": "renamed", "price_per_kwh": 1})
    assert "8 runs with 16 tasks" in bench.study(study | {"schedulers": ["ws", "eager"], "runs": 3})
    changed = bench.write("h.yaml", TWO_TASKS.replace("18s", "90s"))
    assert "2 runs with 4 tasks" in bench.study(study)
    assert [float(row["makespan_s"]) for row in bench.rows()] == pytest.approx([36, 36, 180, 180], rel=0.05)

    manifest = json.loads((bench.folder / "out/manifest.json").read_text())
    assert {"path": "h.yaml", "sha256": hashlib.sha256(changed.read_bytes()).hexdigest()} in manifest["input_files"]
    assert manifest["seeds"] == {"first": 1, "last": 2}
    bench.study(manifest["study"]["text"], out="again")
    assert hashlib.sha256(bench.results("again")).hexdigest() == manifest["results_sha256"]


def test_a_linked_folder_of_a_platform_counts_as_its_input(bench, samples):
    sampling = samples / "starpu/sampling"
    shutil.copytree(sampling / "codelets", bench.folder / "models", copy_function=shutil.copyfile)
    (bench.folder / "sampling").mkdir()
    (bench.folder / "sampling/bus").symlink_to(sampling / "bus")
    (bench.folder / "sampling/codelets").symlink_to("../models")
    study = bench.small | {"platforms": "sampling:host=sirocco", "vary": {}, "runs": 1}
    bench.study(study)
    assert "2 were done before" in bench.study(study)
    with open(next(bench.folder.glob("models/*/*.sirocco")), "a") as model:
        model.write("\n")
    assert "0 were done before" in bench.study(study)


def test_nested_keys_under_set_keep_the_rest_of_their_block(bench):
    bench.study(bench.small | {"set": {"runtime": {"task_overhead": "5us"}, "devices": {"gpu": {"count": 1}}}})
    bench.study(bench.small | {"set": {"runtime.task_overhead": "5us", "devices.gpu.count": 1}}, out="dotted")
    assert bench.results() == bench.results("dotted")


def test_nobody_wins_against_a_policy_that_did_not_finish(bench):
    study = bench.small | {"schedulers": ["ws", "eager", "dmda"]}
    bench.study(study, out="part")
    printed = bench.study(study | {"schedulers": ["ws", "eager", "dmda", "dmdas"]}, "--merge", "part", status=3)
    verdicts = [line for line in printed.splitlines() if line.startswith(("time ", "energy ", "devices."))]
    assert len(verdicts) == 6 and all("no verdict" in line for line in verdicts)
    assert "not the --out of a shard" in bench.study(study, "--merge", "part/runs", status=2)
    assert "one run each cannot show one" in bench.study(study | {"runs": 1})


def test_a_file_that_is_edited_meanwhile_gives_no_result(bench):
    platform = bench.write("p.yaml", bench.run("list", "platforms", "mirage"))
    bench.write("study.yaml", bench.slow | {"platforms": "p.yaml"})
    process = bench.start("study", "study.yaml", "--out", "out", "--jobs", 1)
    bench.wait_until(bench.kept_runs)
    platform.write_text(platform.read_text() + "link_speedup: 2\n")
    process.communicate()
    assert process.returncode == 3
    assert "p.yaml changed while the study ran" in bench.rows()[-1]["cause"]


def test_failures_and_timeouts_are_rows_and_the_rest_go_on(bench):
    study = bench.small | {"platforms": "h100", "workloads": "resnet18", "schedulers": "dmdas", "runs": 1}
    study |= {"set": {"devices.gpu.memory": "400MiB"}, "vary": {"memory": ["1MiB", "200MiB", "64GiB"]}}
    bench.study(study, status=3)
    misfit, stuck, fine = bench.rows()
    assert (misfit["status"], stuck["status"], fine["status"]) == ("failed", "failed", "ok")
    assert "start in host RAM" in misfit["cause"] and "waits for" in stuck["cause"]
    assert stuck["makespan_s"] == stuck["tasks"] == ""

    hurried = bench.slow | {"runs": 1, "timeout": "1ms"}
    bench.study(hurried, status=3)
    assert {(row["status"], row["cause"]) for row in bench.rows()} == {
        ("timeout", "it took longer than the timeout of 1 ms")
    }
    assert "4 were done before" in bench.study(hurried, status=3)
    assert "0 were done before" in bench.study(hurried | {"timeout": "10min"})


def test_both_simulators_run_in_one_study(bench):
    bench.need_engine("starpu")
    bench.study(bench.small | {"engines": ["simgrid", "starpu"], "schedulers": "dmdas", "vary": {}, "runs": 2})
    own, real = bench.rows("out/summary.csv")
    assert float(own["makespan_s"]) == pytest.approx(float(real["makespan_s"]), rel=0.1)
    assert (own["waiting_for_memory_s"], real["waiting_for_memory_s"]) == ("0", "")


def test_names_stay_text_in_the_csv(bench):
    names = ["=1+1.yaml", 'a,"b".yaml']
    bench.write("p.yaml", ONE_CORE)
    for name in names:
        bench.write(name, TWO_TASKS)
    study = {"format": 1, "platforms": "p.yaml", "workloads": names, "schedulers": "eager", "runs": 1}
    bench.study(study)
    assert [row["workload"] for row in bench.rows()] == ["'=1+1.yaml", 'a,"b".yaml']
    bench.study(study, "--check", "out/results.csv", out="again")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("schedulers: [eager, dmads]", "did you mean 'dmdas'"),
        ('schedulers: [eager, "dmdas:beta=-1"]', "negative"),
        ("schedulers: [eager, eager]", "repeats"),
        ("schedulers: []", "empty"),
        ("evictions: [lru, lur]", "did you mean"),
        ("engines: [simgird]", "did you mean 'simgrid'"),
        ("platforms: [mirage, gone.yaml]", "study file's folder"),
        ("workloads: [cholesky:tiles=4,tile=320]", 'needs quotes: "cholesky:tiles=4,tile=320"'),
        ("vary: {devices.gpu.cont: [1, 2]}", "did you mean 'count'"),
        ("vary: {devices.gpu.memory: [1GiB, 4]}", "no unit"),
        ("vary: {devices.gpu.memory: [1GiB, 1024MiB]}", "repeats"),
        ("vary: {devices: {gpu: {count: [1, 2]}}}", "with dots"),
        ("vary: {tile: [320, 960]}", "workload.tile"),
        ("vary: {workload.tiles: [3, 5]}", "gives this option too"),
        ("set: {memory: 1kB}", "start in host RAM"),
        ("run: 3", "did you mean 'runs'"),
        ("vary: {workload.tile: [1,024]}", "thousands separator"),
        ("vary: {devices.gpu.count: [1, 0], devices.cpu.count: [1, 0]}", "devices.gpu.count=0, devices.cpu.count=0"),
        ("runs: 0", "runs"),
        ("timeout: 5", "no unit"),
        (f"vary: {{memory: {list(range(400))}, base_power: {list(range(400))}}}", "limit of 1000000"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_anywhere_stops_the_study_before_it_starts(bench, line, cause):
    lines = {"format": "1", "platforms": "[mirage]", "workloads": '["cholesky:tiles=4"]', "schedulers": "[eager]"}
    text = "".join(f"{key}: {value}\n" for key, value in lines.items() if not line.startswith(key)) + line
    message = bench.study(text, status=2)
    assert cause in message and "study.yaml:" in message
    assert not (bench.folder / "out").exists()
