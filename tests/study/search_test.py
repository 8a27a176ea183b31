"""Searches, against closed forms and against a study of the whole space."""

import json
import math
import random
import shlex
import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "searches"
CORES = {"format": 1, "devices": {"cpu": {"kind": "cpu", "idle_power": "1W", "busy_power": "10W"}}, "base_power": "40W"}


@pytest.fixture
def cores(bench):
    """120 tasks of a second on n cores of speed s take ceil(120 / n) / s."""
    bench.write("p.yaml", CORES)
    bench.write("g.yaml", {"format": 1, "tasks": [{"time": {"cpu": "1s"}}] * 120})
    fields = {"format": 1, "platforms": ["p.yaml"], "workloads": ["g.yaml"], "schedulers": ["eager"]}
    return fields | {"noise": "none", "runs": 1}


def search(bench, fields, *arguments, status=0, out="out"):
    bench.write("search.yaml", fields)
    text = bench.run("search", "search.yaml", "--out", out, "--json", *arguments, status=status)
    return text if status == 2 else json.loads((bench.folder / out / "search.json").read_text())


@pytest.mark.parametrize("seed", range(6))
def test_a_threshold_is_found_to_one_step(bench, cores, seed):
    deadline_s = round(random.Random(seed).uniform(13, 200), 2)
    goal = {"minimize": "devices.cpu.speedup", "limits": [f"time <= {deadline_s}s"]}
    found = search(bench, cores | {"vary": {"devices.cpu.speedup": "0.5 to 10 by 0.01"}, "search": goal, "seed": seed})
    assert float(found["best"]["settings"]["devices.cpu.speedup"]) == math.ceil(12000 / deadline_s) / 100
    assert found["runs"] <= found["points"] / 5


def test_a_limit_counts_from_the_best(bench, cores):
    goal = {"minimize": "devices.cpu.count", "limits": ["time <= best + 60%"]}
    found = search(bench, cores | {"vary": {"devices.cpu.count": "1 to 100 by 1"}, "search": goal})
    # At best two rounds, so three may do.
    assert found["best"]["settings"] == {"devices.cpu.count": "40"}
    assert "which is 3.2 s" in found["goal"]


@pytest.mark.parametrize("seed", range(3))
def test_the_cheapest_machine_within_a_deadline(bench, cores, seed):
    def cost(count, speed):
        time_s = math.ceil(120 / count) / speed
        return ((40 + count) * time_s + 9 * 120 / speed) / 3.6e6 * 0.25 if time_s <= 9 else math.inf

    vary = {"devices.cpu.count": "1 to 32 by 1", "devices.cpu.speedup": "0.5 to 2 by 0.1"}
    goal = {"minimize": "cost", "limits": ["time <= 9s", "devices.cpu.count <= 28"]}
    found = search(bench, cores | {"vary": vary, "search": goal, "price_per_kwh": 0.25, "seed": seed})
    least = min(cost(count, speed / 10) for count in range(1, 29) for speed in range(5, 21))
    assert least * (1 - 1e-9) <= found["best"]["figures"]["cost"]["mean"] <= 1.01 * least
    assert max(float(row["devices.cpu.count"]) for row in bench.rows("out/points.csv")) <= 28


def test_the_power_cap_is_that_of_the_whole_study(bench):
    shutil.copy(EXAMPLES / "power-cap.yaml", bench.folder / "cap.yaml")
    with open(bench.folder / "cap.yaml", "a") as file:
        file.write("noise: none\nruns: 1\n")
    found = json.loads(bench.run("search", "cap.yaml", "--json"))
    bench.run("study", "cap.yaml", "--out", "out")
    rows = bench.rows()
    least = min(float(row["training.step_energy_j"]) for row in rows if float(row["training.step_s"]) <= 0.3)
    assert len(rows) >= 500
    assert least <= found["best"]["figures"]["energy_j"]["mean"] <= 1.01 * least
    assert found["runs"] <= len(rows) / 5


@pytest.mark.parametrize("seed", range(4))
def test_the_best_that_a_limit_counts_from_is_the_best_finalist(bench, seed):
    goal = {"minimize": "devices.gpu.memory", "limits": ["time <= best + 10%"]}
    vary = {"devices.gpu.memory": "16MiB to 256MiB by 4MiB"}
    found = search(bench, bench.small | {"workloads": ["cholesky:tiles=9"], "vary": vary, "search": goal, "seed": seed})
    least_s = min(finalist["figures"]["time_s"]["mean"] for finalist in found["finalists"])
    assert f"which is {1100 * least_s:.4g} ms" in found["goal"]


def test_each_machine_gets_only_its_own_plans(bench):
    fields = {"format": 1, "platforms": ["dgx-a100"], "workloads": ["mlp:batch=8"], "runs": 2}
    fields |= {"vary": {"workload.plan": "all", "devices.gpu.count": [1, 2, 3]}, "search": {"minimize": "time"}}
    found = search(bench, fields)
    assert "failed" not in {row["status"] for row in bench.rows("out/points.csv")}
    alone = [search(bench, fields | {"vary": fields["vary"] | {"devices.gpu.count": [count]}}) for count in (1, 2, 3)]
    assert found["points"] == sum(one["points"] for one in alone)
    assert "use search" in bench.study(fields, status=2)


def test_a_varied_batch_gets_a_warning(bench):
    flags = ["--platform=h100", "--workload=mlp", "--vary=workload.batch=32,64", "--runs=2", "--json"]
    assert "least work" in json.loads(bench.run("search", *flags, "--minimize=energy"))["warnings"][0]
    assert "least work" not in bench.run("search", *flags, "--minimize=energy_per_sample")


def test_finalists_have_fresh_seeds_and_a_command_that_repeats_them(bench):
    flags = ["--platform=mirage", "--workload=cholesky:tiles=6", "--scheduler=dmda", "--scheduler=lws", "--runs=3"]
    found = json.loads(
        bench.run("search", *flags, "--vary=scheduler.beta=0,1,2", "--minimize=time", "--seed=7", "--json")
    )
    command = shlex.split(found["best"]["command"])[1:]
    runs = [json.loads(bench.run(*command, "--noise=measured", f"--seed={seed}", "--json")) for seed in (8, 9, 10)]
    assert found["best"]["figures"]["time_s"]["mean"] == pytest.approx(sum(run["makespan_s"] for run in runs) / 3)
    assert (found["points"], found["points_tried"]) == (6, 4)


def test_plans_are_valid_and_none_that_is_dropped_could_win(bench):
    model = "transformer:layers=4,hidden=1536,heads=12,kv_heads=6,vocabulary=1000,sequence=2048,batch=8"
    fields = {"format": 1, "platforms": ["dgx-h100"], "workloads": [model], "vary": {"workload.plan": "all"}}
    fields |= {"set": {"devices.gpu.count": 4, "devices.gpu.memory": "2GiB"}, "noise": "none", "runs": 1}
    found = search(bench, fields | {"search": {"minimize": "time"}})
    bench.study(fields, status=3, out="all")
    plans = {row["workload.plan"]: row for row in bench.rows("all/results.csv")}
    assert all(row["status"] == "ok" or "out of memory" in row["cause"] for row in plans.values())
    options = [dict(option.split("=") for option in plan.split(",")) for plan in plans]
    # Four does not divide the six heads of the keys.
    meshes = {(plan.get("tensor", "1"), plan.get("stages", "1")) for plan in options}
    assert meshes == {("1", "1"), ("1", "2"), ("1", "4"), ("2", "1"), ("2", "2")}
    least_s = min(float(row["training.step_s"]) for row in plans.values() if row["status"] == "ok")
    assert found["best"]["figures"]["time_s"]["mean"] <= 1.01 * least_s
    tried = bench.rows("out/points.csv")
    assert {"pruned", "does not fit"} <= {row["status"] for row in tried}
    for row in tried:
        whole = plans[row["workload.plan"]]
        assert (row["status"] == "does not fit") == (whole["status"] == "failed")
        if row["status"] == "pruned":
            assert least_s < float(row["lower_bound_s"]) <= float(whole["training.step_s"]) * (1 + 1e-9)
    assert not [warning for warning in found["warnings"] if "could not run" in warning]


def test_a_search_resumes_and_does_not_depend_on_the_jobs(bench):
    fields = bench.slow | {"vary": {"devices.gpu.memory": "16MiB to 1GiB by 4MiB"}, "runs": 2}
    fields |= {"search": {"minimize": "devices.gpu.memory", "limits": ["time <= best + 20%"]}}
    bench.write("search.yaml", fields)
    process = bench.start("search", "search.yaml", "--out", "out")
    bench.wait_until(lambda: any(path.read_text().count("\n") > 5 for path in bench.folder.glob("out/runs/*/*.jsonl")))
    process.kill()
    process.communicate()
    assert " 0 were done before" not in bench.run("search", "search.yaml", "--out", "out")
    alone = search(bench, fields, "--jobs=1", out="alone")
    for name in ("search.json", "points.csv"):
        assert (bench.folder / "out" / name).read_text() == (bench.folder / "alone" / name).read_text()
    assert f" {alone['runs']} were done before" in bench.run("search", "search.yaml", "--out", "out")


def test_limits_that_nothing_keeps_name_the_nearest(bench, cores):
    goal = {"minimize": "energy", "limits": ["time <= 1s"]}
    found = search(bench, cores | {"vary": {"devices.cpu.count": "1 to 60 by 1"}, "search": goal}, status=1)
    assert found["best"] is None
    assert found["text"].endswith("the nearest is devices.cpu.count=60, with time 2 s")


def test_steps_of_different_batches_are_not_ranked_by_time(bench):
    flags = ["--platform=dgx-h100", "--workload=gpt2:layers=2,batch=64,replicas=all", "--vary=devices.gpu.count=1,3"]
    assert "devices.gpu.count=3" in bench.run("search", *flags, "--minimize=time", "--runs=2").partition("best")[2]
    flags[1] = "--workload=llama3-1b:layers=2,replicas=all"
    assert "give the workload a batch" in bench.run("search", *flags, "--minimize=time", status=2)
    assert (
        "devices.gpu.count=3"
        in bench.run("search", *flags, "--maximize=samples_per_s", "--runs=2").partition("best")[2]
    )


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"search": None}, "say what to minimize"),
        ({"search": {"minimize": "tmie"}}, "search.minimize: unknown figure or varied path 'tmie'"),
        ({"search": {"minimize": "time", "maximize": "mfu"}}, "one objective"),
        ({"search": {"minimize": "cost"}}, "needs price_per_kwh"),
        ({"search": {"minimize": "mfu"}}, "has no figure 'mfu'"),
        ({"search": {"minimize": "energy", "limits": ["time < 2s"]}}, "with <= or >="),
        ({"search": {"minimize": "energy", "limits": ["time <= 2"]}}, "search.limits.0: '2' has no unit"),
        ({"search": {"minimize": "energy", "limits": ["time <= best - 5%"]}}, "best + 10%"),
        ({"search": {"minimize": "energy", "limits": ["devices.cpu.count >= 9"]}}, "leave no point"),
        ({"vary": {"devices.cpu.cuont": [1, 2]}}, "cuont"),
        ({"vary": {"workload.size": [1, 2]}}, "no point could run"),
        ({"schedulers": ["eager", "dmads"]}, "schedulers.1"),
        ({"workloads": ["g.yaml", "cholsky"]}, "workloads.1"),
        ({"workloads": ["gpt2"], "vary": {"workload.plan": "all"}}, "compared at one batch"),
    ],
)
def test_a_mistake_is_named(bench, cores, change, complaint):
    fields = cores | {"vary": {"devices.cpu.count": [1, 2]}, "search": {"minimize": "time"}}
    assert complaint in search(bench, fields | change, status=2)
