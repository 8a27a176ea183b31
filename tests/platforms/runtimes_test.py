"""The runtime is an input of its own."""

import json
import subprocess

import pytest

GPU = {"kind": "gpu", "memory": "1GB", "link": {"bandwidth": "1GB/s"}}
ONE_TASK = {"tasks": [{"time": {"gpu": "1s"}}]}
SHORT = [
    "--platform=gemini",
    "--set=devices.cpu.count=0",
    "--set=devices.gpu.count=1",
    "--set=devices.gpu.memory=500MiB",
]


@pytest.mark.parametrize(
    ("own", "arguments", "name", "overhead_s"),
    [
        (None, [], "ideal", 0),
        (None, ["--set=runtime=null"], "ideal", 0),
        ("starpu", [], "starpu", 14e-6),
        ("starpu", ["--set=runtime=null"], "ideal", 0),
        ("starpu", ["--set=runtime.launch_overhead=null"], "starpu", 4e-6),
        ({"task_overhead": "2s"}, [], "the platform's own", 2),
        ({"base": "starpu", "task_overhead": "2s"}, [], "starpu with the platform's settings", 2 + 14e-6),
        ({"task_overhead": "2s"}, ["--runtime=starpu"], "starpu", 14e-6),
        ({"task_overhead": "2s"}, ["--set=runtime.task_overhead=3s", "--runtime=starpu"], "starpu", 3 + 14e-6),
        ({"task_overhead": "2s"}, ["--runtime=mine.yaml"], "mine.yaml", 5 + 14e-6),
        ({"task_overhead": "2s"}, ["--runtime=p.yaml"], "p.yaml", 2),
        (None, ["--set=runtime=starpu", "--set=runtime.launch_overhead=1s"], "starpu", 1 + 4e-6),
    ],
)
def test_which_settings_apply(bench, own, arguments, name, overhead_s):
    bench.write("mine.yaml", {"format": 1, "base": "starpu", "task_overhead": "5s"})
    result = bench.case({"devices": {"gpu": GPU}} | ({"runtime": own} if own else {}), ONE_TASK, *arguments)
    assert (result["runtime"], result["makespan_s"]) == (name, pytest.approx(1 + overhead_s, abs=1e-8))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"format": 1, "task_overhed": "1s"}, "did you mean 'task_overhead'"),
        ({"format": 1, "base": "starpu2021"}, "did you mean 'starpu-2021'"),
        ({"task_overhead": "1s"}, "'format: 1' is missing"),
        ({"format": 1} | ONE_TASK, "looks like a task-graph file"),
        ({"format": 1, "scheduler_options": {"darts": {"prefech": 3}}}, "did you mean 'prefetch'"),
    ],
)
def test_a_bad_file_is_named(bench, content, cause):
    bench.write("mine.yaml", content)
    message = bench.case({"devices": {"gpu": GPU}}, ONE_TASK, "--runtime=mine.yaml", status=2)
    assert "mine.yaml" in message and cause in message


def test_each_preset_names_its_runtime(bench):
    names = {"gemini": "starpu", "v100": "starpu", "h100": "starpu", "dahl-28": "dahl", "taurus": "ideal"}
    assert {name: bench.simulate("lu:tiles=2", "--platform", name)["runtime"] for name in names} == names


@pytest.mark.parametrize(
    ("scheduler", "options", "keys"),
    [
        (
            "darts",
            {"prefetch": "10", "hears_evictions": "false"},
            ["queue_length=10", "schedulers_hear_of_evictions=no"],
        ),
        ("dmdar", {"counts_requests": "true"}, ["requests_count_as_loading=true"]),
    ],
)
def test_a_variant_is_an_option_that_a_runtime_may_choose(bench, scheduler, options, keys):
    def run(scheduler, *more):
        result = bench.simulate(
            "gemm2d:blocks=45", *SHORT, "--runtime=starpu-2021", "--eviction=lru", *more, scheduler=scheduler
        )
        return result["makespan_s"], result["scheduler_options"]

    chosen, unchosen = run(scheduler), "--set=runtime.scheduler_options=null"
    assert chosen[1] == options
    assert run(f"{scheduler}:{','.join(map('='.join, options.items()))}", unchosen) == chosen
    assert run(scheduler, unchosen, *(f"--set=runtime.{key}" for key in keys)) == chosen  # as a stored platform has it
    assert run(scheduler, unchosen)[0] != chosen[0]


def test_an_option_that_is_given_wins(bench):
    result = bench.simulate("gemm2d:blocks=3", *SHORT, "--runtime=starpu-2021", scheduler="darts:prefetch=3")
    assert result["scheduler_options"] == {"prefetch": "3", "hears_evictions": "false"}


def test_like_gpus_share_kernels_and_power(bench):
    bench.write("copy.yaml", bench.run("list", "platforms", "v100"))
    own, copy, shared = (
        bench.simulate("resnet50:batch=32,replicas=1", "--platform", name) for name in ("v100", "copy.yaml", "gemini")
    )
    assert shared["cost_share"]["measured"] > 0.9 and copy["training"] == own["training"]
    assert shared["workers"][0]["executing_s"] == pytest.approx(own["workers"][0]["executing_s"])
    assert shared["workers"][0]["energy_j"] == pytest.approx(own["workers"][0]["energy_j"], rel=0.01)


def test_comparisons_and_studies_take_several(bench):
    bench.write("p.yaml", {"format": 1, "devices": {"gpu": GPU}})
    bench.write("g.yaml", {"format": 1} | ONE_TASK)
    bench.write("slow.yaml", {"format": 1, "scheduler_overheads": {"ws": "2s"}})
    choice = ["--platform=p.yaml", "--workload=g.yaml", "--scheduler=ws", "--scheduler=eager", "--noise=none"]
    compared = json.loads(bench.run("compare", *choice, "--runtime=ideal", "--runtime=slow.yaml", "--json"))
    expected = [("ideal", 1), ("ideal", 1), ("slow.yaml", 3), ("slow.yaml", 1)]
    assert [(entry["runtime"], entry["makespan_s"]["mean"]) for entry in compared["schedulers"]] == expected
    assert [one["makespan_verdict"]["winner"] for one in [*compared["runtimes"], compared]] == [None, "eager", None]

    study = {"format": 1, "platforms": "p.yaml", "workloads": "g.yaml", "schedulers": ["ws", "eager"], "noise": "none"}
    study |= {"runtimes": ["ideal", "slow.yaml"], "runs": 1}
    bench.study(study)
    assert [(row["runtime"], float(row["makespan_s"])) for row in bench.rows()] == expected
    bench.write("slow.yaml", {"format": 1, "task_overhead": "4s"})
    assert "2 were done before" in bench.study(study)
    assert float(bench.rows()[-1]["makespan_s"]) == 5


def test_overhead_is_split_by_cause(bench):
    costs = {"allocation_overhead": "1s", "transfer_overhead": "2s", "launch_overhead": "4s", "task_overhead": "8s"}
    platform = {"devices": {"gpu": GPU, "cpu": {"kind": "cpu"}}, "runtime": costs | {"host_pinning_per_mib": "16s"}}
    tasks = [{"read": "a", "time": {"gpu": "1s"}}, {"write": "b", "time": {"cpu": "1s"}}]
    graph = {"data": {"a": {"size": "1MB"}, "b": {"size": "1MiB", "temporary": True}}, "tasks": tasks}
    gpu, cpu = bench.case(platform, graph, "--trace=t.json")["workers"]
    assert gpu["overheads"] == pytest.approx(
        {"allocation_s": 1, "pinning_s": 0, "launch_s": 4, "transfer_s": 2, "scheduling_s": 8}
    )
    assert (cpu["overheads"]["pinning_s"], cpu["overhead_s"]) == pytest.approx((16, 24))
    events = json.loads((bench.folder / "t.json").read_text())["traceEvents"]
    causes = sorted((round(event["dur"] / 1e6), event["name"]) for event in events if event.get("cat") == "overhead")
    assert causes == [
        (1, "allocation"),
        (2, "transfer"),
        (4, "launch"),
        (8, "scheduling"),
        (8, "scheduling"),
        (16, "pinning"),
    ]
    bench.case(platform, graph, "--trace=t.paje")
    dump = subprocess.run(["pj_dump", bench.folder / "t.paje"], capture_output=True, text=True, check=True).stdout
    assert any("launch overhead" in line and float(line.rpartition(",")[2]) == 4 for line in dump.splitlines())
