"""Explanations, tests of a verdict and expected errors."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GPU = {"kind": "gpu", "memory": "1GB", "link": {"bandwidth": "1GB/s"}}
THRASHING = ["--platform=gemini", "--workload=gemm2d:blocks=40", "--set=devices.cpu.count=0"]
THRASHING += ["--set=devices.gpu.count=1", "--set=devices.gpu.memory=500MiB"]


def compare(bench, schedulers, *arguments):
    return json.loads(bench.run("compare", *(f"--scheduler={name}" for name in schedulers), "--json", *arguments))


def built_case(bench, platform, graph, schedulers, *arguments):
    bench.write("p.yaml", {"format": 1} | platform)
    bench.write("g.yaml", {"format": 1} | graph)
    return compare(bench, schedulers, "--platform=p.yaml", "--workload=g.yaml", "--noise=none", "--runs=2", *arguments)


def only_gap(comparison, cause, time_s):
    (gap,) = comparison["explanation"]["gaps"]
    assert (gap["cause"], gap["time_s"]) == (cause, pytest.approx(time_s))
    assert gap["parts"][0] == {"name": cause, "time_s": pytest.approx(time_s)}
    return gap


def test_reloads_are_the_cause_where_the_order_thrashes(bench):
    # Three data take turns in a memory for two, ten times over. The better order loads each once.
    data = {f"tile[{index}]": {"size": "500MB"} for index in range(3)}
    tasks = [{"read": [name], "time": {"gpu": "1ms"}} for _ in range(10) for name in data]
    platform = {"devices": {"gpu": GPU}, "runtime": {"pipeline_depth": 1}}
    comparison = built_case(bench, platform, {"data": data, "tasks": tasks}, ["darts", "eager"], "--eviction=lru")
    darts, eager = comparison["schedulers"]
    assert (darts["reloads"], eager["reloads"]) == ([], [{"kind": "tile", "data": 3, "count": 27, "bytes": 27 * 500e6}])
    # The 27 reloads take half a second each, and kernels hide at most 30 ms of them.
    gap_s = eager["makespan_s"]["mean"] - darts["makespan_s"]["mean"]
    assert gap_s == pytest.approx(27 * 0.5, abs=0.03)
    gap = only_gap(comparison, "transfers", gap_s)
    assert "of tile (3 of them, 9.0 times each)" in gap["text"]


def test_placement_is_the_cause_where_a_chain_runs_on_the_slow_worker(bench):
    devices = {"slow": {"kind": "cpu"}, "fast": {"kind": "cpu"}}
    tasks = [{"name": "only", "time": {"slow": "5s", "fast": "1s"}}]
    gap = only_gap(built_case(bench, {"devices": devices}, {"tasks": tasks}, ["dmda", "eager"]), "placement", 4)
    assert "each fast worker spends 4 s more idle while slower workers run the critical path" in gap["text"]


def test_overhead_is_the_cause_where_one_scheduler_costs_more(bench):
    platform = {"devices": {"cpu": {"kind": "cpu"}}, "runtime": {"scheduler_overheads": {"prio": "100ms"}}}
    comparison = built_case(bench, platform, {"tasks": [{"time": {"cpu": "1s"}}] * 10}, ["eager", "prio"])
    assert "in overheads (mostly scheduling)" in only_gap(comparison, "overhead", 1)["text"]


def test_starvation_is_the_cause_where_the_long_task_comes_last(bench):
    tasks = [{"time": {"cpu": "1s"}}] * 4 + [{"time": {"cpu": "4s"}}]
    only_gap(
        built_case(bench, {"devices": {"cpu": {"kind": "cpu", "count": 2}}}, {"tasks": tasks}, ["heft", "eager"]),
        "starvation",
        2,
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_parts_add_up_to_the_gap(bench, seed):
    draw = random.Random(seed)
    scenario = [
        ["--platform=mirage", f"--workload=cholesky:tiles={draw.randint(5, 9)}", "--set=devices.gpu.memory=32MiB"],
        [
            "--platform=h100",
            f"--workload=gpt2:layers=2,steps={draw.randint(1, 3)}",
            "--runtime=starpu",
            "--runtime=pytorch",
        ],
        ["--platform=dgx-a100", "--workload=lu:tiles=6", "--set=cluster.nodes=2", "--set=devices.cpu.count=2"],
        ["--platform=dgx-h100", "--workload=gpt2:layers=4,stages=2", "--runtime=starpu", "--runtime=pytorch"],
    ][seed % 4]
    comparison = compare(bench, ["dmdas", *draw.sample(["lws", "eager", "ws"], 2)], *scenario, "--runs=4")
    means = {one["scheduler"]: (one["step_s"] or one["makespan_s"])["mean"] for one in comparison["schedulers"]}
    assert comparison["explanation"]["gaps"]
    for gap in comparison["explanation"]["gaps"]:
        assert sum(part["time_s"] for part in gap["parts"]) == pytest.approx(means[gap["loser"]] - min(means.values()))


def test_gains_are_those_of_the_changed_machine(bench):
    scenario = ["--platform=mirage", "--workload=cholesky:tiles=10", "--set=devices.gpu.memory=32MiB", "--runs=3"]
    comparison = compare(bench, ["dmdas", "lws"], *scenario)
    no_overheads = [
        f"--set=runtime.{name}_overhead=0"
        for name in ("submit", "release", "poll", "access", "launch", "transfer", "allocation", "free")
    ]
    changes = [
        ["--set=devices.gpu.memory=64MiB"],
        ["--set=link_speedup=2"],
        [*no_overheads, "--set=runtime.host_pinning_per_mib=0"],
    ]
    before_s = comparison["schedulers"][0]["makespan_s"]["mean"]
    for gain, change in zip(comparison["explanation"]["gains"], changes, strict=True):
        after_s = compare(bench, ["dmdas"], *scenario, *change)["schedulers"][0]["makespan_s"]["mean"]
        assert gain["share"] == pytest.approx(1 - after_s / before_s)


def test_a_platform_from_a_pipe_is_not_read_again(bench):
    flags = ["--platform=/dev/stdin", "--workload=cholesky:tiles=6", "--scheduler=dmdas", "--scheduler=lws", "--json"]
    process = bench.start("compare", *flags, stdin=subprocess.PIPE)
    explanation = json.loads(process.communicate(bench.run("list", "platforms", "mirage"))[0])["explanation"]
    assert (len(explanation["gaps"]), explanation["gains"]) == (1, [])


def test_darts_is_confirmed_over_eager_on_a_thrashing_product(bench):
    robustness = compare(bench, ["darts", "eager"], *THRASHING, "--runs=3", "--robust")["robustness"]
    assert robustness["holds"] is True
    assert {trial["assumption"] for trial in robustness["trials"]} == {
        "the measured times of gemm on gpu",
        "the speeds of the links",
        "the runtime",
    }


def test_dmdas_against_lws_is_flagged_wherever_the_two_starpus_disagree(bench):
    fields = {"format": 1, "platforms": ["gemini"], "workloads": ["gemm2d:blocks=30", "cholesky:tiles=12"]}
    fields |= {"schedulers": ["dmdas", "lws"], "runtimes": ["starpu", "starpu-2021"], "runs": 4, "robust": True}
    bench.study(
        fields
        | {"set": {"devices.cpu.count": 0, "devices.gpu.memory": "500MiB"}, "vary": {"devices.gpu.count": [1, 4]}}
    )
    settings = {one["setting"]: one for one in json.loads((bench.folder / "out/findings.json").read_text())["settings"]}
    disagreements = 0
    for label, old in settings.items():
        new = settings[label.replace("starpu-2021", "starpu")]
        if old["makespan_verdict"]["winner"] != new["makespan_verdict"]["winner"]:
            disagreements += 1
            for setting, other in ((old, "starpu"), (new, "starpu-2021")):
                assert setting["robustness"]["holds"] is False
                (trial,) = (
                    one for one in setting["robustness"]["trials"] if one["change"].endswith(f"runtime {other}")
                )
                assert trial["outcome"] != "holds"
    assert disagreements > 0
    assert any(one["robustness"]["holds"] for one in settings.values())


def test_the_guess_that_decides_is_named(bench):
    # eager runs the task on the first worker, whose time is estimated. dm sees that the measured one is faster.
    devices = {"guessed": {"kind": "cpu", "peak": "1GFLOP/s", "compute_efficiency": "100%"}, "timed": {"kind": "cpu"}}
    platform = {"devices": devices, "kernels": {"gemm": {"timed": [{"shape": "1000x1000x1000", "time": "1.8s"}]}}}
    graph = {"tasks": [{"kernel": "gemm", "shape": "1000x1000x1000"}]}
    robustness = built_case(bench, platform, graph, ["dmda", "eager"], "--robust")["robustness"]
    assert (robustness["holds"], robustness["decided_by"]) == (False, "the estimated times of gemm on guessed")
    assert "calibrate gemm on guessed first" in robustness["text"]
    margins = [trial["margin"] for trial in robustness["trials"] if "gemm" in trial["assumption"]]
    assert margins == pytest.approx([2 * 1.4 / 1.8 - 1, 0, 2 / 1.8 / 1.05 - 1, 2 / 1.8 * 1.05 - 1])


def test_a_lead_that_noise_hides_asks_for_runs_and_not_for_calibration(bench):
    scenario = ["--platform=mirage", "--workload=cholesky:tiles=12", "--robust"]
    comparison = compare(bench, ["dmdas", "dmda", "lws", "heft"], *scenario)
    best_s, next_s, *_ = sorted(one["makespan_s"]["mean"] for one in comparison["schedulers"])
    trials = [trial for trial in comparison["robustness"]["trials"] if trial["assumption"] != "the runtime"]
    assert "unclear" in {trial["outcome"] for trial in trials}
    for trial in trials:
        assert trial["outcome"] in ("holds", "unclear") or trial["margin"] < (next_s / best_s - 1) / 2


def test_a_tie_for_want_of_runs_is_not_confirmed(bench):
    schedulers = ["dmdas", "lws", "ws", "eager", "random", "prio"]
    comparison = compare(bench, schedulers, "--platform=mirage", "--workload=cholesky:tiles=5", "--runs=2", "--robust")
    assert "would settle it" in comparison["makespan_verdict"]["text"]
    assert comparison["robustness"]["holds"] is not True
    equals = compare(bench, ["dmdas", "dmdas:beta=1"], "--platform=mirage", "--workload=cholesky:tiles=5", "--robust")
    assert equals["robustness"]["text"].startswith("the tie holds")


def test_contenders_that_compute_in_other_precisions_are_told_apart(bench):
    scenario = ["--platform=h100", "--set=devices.cpu.count=0", "--runtime=pytorch", "--runtime=ideal", "--runs=2"]
    unlike = compare(bench, ["dmdas"], *scenario, "--workload=resnet18")
    assert "It computes mostly in fp32, and pytorch in tf32." in unlike["explanation"]["gaps"][0]["text"]
    assert unlike["warnings"][0].endswith("give the workload precision=tf32")
    assert "computes mostly" not in json.dumps(
        compare(bench, ["dmdas"], *scenario, "--workload=resnet18:precision=tf32")
    )


@pytest.mark.parametrize(
    ("flags", "complaint"), [(["--scheduler=lws", "--runs=1"], "two runs"), ([], "two schedulers")]
)
def test_robust_needs_a_verdict(bench, flags, complaint):
    assert complaint in bench.run("compare", *THRASHING, "--scheduler=eager", *flags, "--robust", status=2)


@pytest.mark.parametrize(
    ("workload", "change"),
    [
        ("llama3-1b", "--set=devices.gpu.speedup=3"),
        ("llama3-1b", "--set=devices.gpu={model: b200, link: {bandwidth: 50GB/s}}"),
        ("llama3-1b", "--set=devices.gpu.power_cap=300W"),
        ("llama3-1b", "--set=devices.gpu.memory_bandwidth=300GB/s"),
        ("llama3-1b", "--set=link_speedup=0.02"),
        ("llama3-1b:offload=optimizer", "--seed=1"),
        ("llama3-1b:precision=fp8", "--seed=1"),
        ("llama3-1b", "--scheduler=dmdas"),
        ("llama3-1b:requests=4", "--seed=1"),
        ("mixtral-8x7b:layers=1", "--seed=1"),
        ("resnet50", "--seed=1"),
    ],
)
def test_no_error_is_expected_far_from_every_campaign(bench, workload, change):
    near = bench.train("llama3-1b")["expected_error"]
    assert near["low"] < 0 < near["high"]
    far = bench.train(workload, change)["expected_error"]
    assert (far["low"], far["high"], far["campaigns"]) == (None, None, [])
    assert far["text"].startswith("unknown")


def test_the_expected_error_covers_runs_that_were_left_out():
    if not (ROOT.parent / "shared" / "measured").exists():
        pytest.skip("there is no folder 'shared' beside the checkout")
    subprocess.run([sys.executable, "-B", ROOT / "bench" / "errors.py", "--rows", "24"], check=True)
