"""The runtime without a scheduler: one host thread, a caching allocator, and no eviction."""

import json
import random

import pytest

MIB = 1 << 20
GPU = {"kind": "gpu", "memory": "1GiB", "link": {"bandwidth": "1GB/s"}}
FREE_DRIVER = ["--set=runtime.allocation_overhead=0", "--set=runtime.free_overhead=0"]
SMALL = "transformer:layers=2,hidden=256,heads=4,vocabulary=1024,sequence=128,batch=8,microbatch=4"


def program(bench, tasks, *arguments, sizes_bytes=(), gpu=GPU, status=0, **platform):
    bench.write("p.yaml", {"format": 1, "devices": {"gpu": gpu}} | platform)
    data = {f"d{index}": {"size": f"{size}B", "temporary": True} for index, size in enumerate(sizes_bytes)}
    bench.write("g.yaml", {"format": 1, "data": data, "tasks": tasks})
    output = bench.run(
        "run", "--platform=p.yaml", "--workload=g.yaml", "--runtime=pytorch", "--json", *arguments, status=status
    )
    return output if status else json.loads(output)


def task(time="1ms", **accesses):
    return {"time": {"gpu": time}} | accesses


@pytest.mark.parametrize("seed", range(8))
def test_a_kernel_starts_once_it_is_issued_and_the_one_before_it_has_ended(bench, seed):
    draw = random.Random(seed)
    times_us, host_speed = [draw.choice([1, 5, 30, 200]) for _ in range(40)], draw.choice([0.5, 1, 2])
    end_us = 0
    for issued, time_us in enumerate(times_us, 1):
        end_us = max(end_us, issued * 20 / host_speed) + time_us
    # The priorities would reverse the order under any scheduler.
    tasks = [task(f"{time_us}us", priority=index) for index, time_us in enumerate(times_us)]
    result = program(bench, tasks, "--set=runtime.operator_overhead=20us", host_speed=host_speed)
    assert result["makespan_s"] == pytest.approx(end_us * 1e-6)


def test_a_product_takes_the_host_longer_than_other_operators(bench):
    tasks = [task("0s", kernel="dense_forward", shape="8x8x8"), task("0s", kernel="add", shape="8")]
    overheads = ["--set=runtime.operator_overhead=1s", "--set=runtime.library_overhead=10s"]
    assert program(bench, tasks, *overheads)["makespan_s"] == pytest.approx(12)


# PyTorch takes 2 MiB for blocks up to 1 MiB, 20 MiB for those below 10 MiB, and multiples of 2 MiB for the rest.
@pytest.mark.parametrize(
    ("sizes_bytes", "reserved_mib"),
    [
        ([1], 2),
        ([MIB] * 3, 4),
        ([MIB + 1], 20),
        ([6 * MIB] * 3, 20),
        ([6 * MIB] * 4, 40),
        ([11 * MIB], 12),
        ([1, 30 * MIB], 32),
    ],
)
def test_the_allocator_reserves_whole_segments(bench, sizes_bytes, reserved_mib):
    tasks = [task(write=[f"d{index}" for index in range(len(sizes_bytes))])]
    memory = program(bench, tasks, sizes_bytes=sizes_bytes)["memories"][1]
    assert (memory["peak_bytes"], memory["reserved_bytes"]) == (sum(sizes_bytes), reserved_mib * MIB)


@pytest.mark.parametrize(("sizes_mib", "segments"), [([100, 60, 40, 100], 1), ([40, 60, 100], 3)])
def test_only_a_new_segment_costs_a_call_to_the_driver(bench, sizes_mib, segments):
    tasks = [task("0s", write=f"d{index}") for index in range(len(sizes_mib))]
    overheads = ["--set=runtime.allocation_overhead=1s", "--set=runtime.operator_overhead=0"]
    result = program(bench, tasks, *overheads, sizes_bytes=[size * MIB for size in sizes_mib])
    assert result["makespan_s"] == pytest.approx(segments)
    assert result["memories"][1]["reserved_bytes"] == sum(sizes_mib[:segments]) * MIB


def test_a_full_memory_gives_its_cached_segments_back(bench):
    tasks = [task(write="d0"), task(write="d1")]
    result = program(bench, tasks, sizes_bytes=[600 * MIB, 800 * MIB])
    assert (result["memories"][1]["reserved_bytes"], result["warnings"]) == (800 * MIB, [])


def test_a_kept_datum_lives_on(bench):
    tasks = [task(write="d0"), task(write="d1", keeps="d0")]
    assert program(bench, tasks, sizes_bytes=[MIB, MIB])["memories"][1]["peak_bytes"] == 2 * MIB


def test_a_model_fits_exactly_in_its_peak_and_not_a_byte_less(bench):
    peak_bytes = bench.train(SMALL)["memories"][1]["peak_bytes"]
    assert bench.train(SMALL, f"--set=devices.gpu.memory={peak_bytes}B")["evictions"] == 0
    short = ["run", "--platform=h100", "--workload", SMALL, f"--set=devices.gpu.memory={peak_bytes - 1}B"]
    message = bench.run(*short, status=3)
    assert all(kind in message for kind in ("of weights", "of gradients", "of optimiser state", "of activations"))
    assert "scheduler" in bench.run(*short, "--scheduler=dmdas")


def test_the_choice_of_runtime_follows_the_scheduler(bench):
    assert bench.train(SMALL)["runtime"] == "pytorch"
    assert bench.train(SMALL, "--scheduler=dmdas")["runtime"] == "starpu"
    run = ["run", "--platform=h100", "--workload"]
    assert "takes no --scheduler" in bench.run(*run, SMALL, "--runtime=pytorch", "--scheduler=dmdas", status=2)
    assert "needs a --scheduler" in bench.run(*run, SMALL, "--runtime=starpu", status=2)
    assert "needs a --scheduler" in bench.run(*run, "cholesky", status=2)


def test_pytorch_adds_each_later_gradient_in_a_kernel_of_its_own_and_llmq_does_not(bench):
    def merges(runtime):
        return sum(
            one["calls"]
            for one in bench.costs("mlp:batch=96,microbatch=32", f"--runtime={runtime}")
            if one["kernel"] == "merge"
        )

    assert (merges("pytorch"), merges("llmq")) == (2 * 3, 0)


def test_convolutions_use_tf32_as_in_pytorch(bench):
    precisions = {(one["kernel"].partition("_")[0], one["precision"]) for one in bench.costs("resnet18:batch=1")}
    assert {("conv", "tf32"), ("dense", "fp32")} <= precisions and ("conv", "fp32") not in precisions


def test_ranks_on_one_device_reserve_what_they_hold(bench):
    memory = bench.train(f"{SMALL},replicas=2")["memories"][1]
    assert memory["reserved_bytes"] >= memory["peak_bytes"]


def compare(bench, *arguments):
    choice = ["--platform=h100", "--workload", SMALL, "--scheduler=dmdas", "--scheduler=dmda", "--runtime=pytorch"]
    return json.loads(bench.run("compare", *choice, "--noise=none", "--runs=1", "--json", *arguments))


def test_compare_sets_pytorch_beside_the_schedulers(bench):
    rows = {row["scheduler"]: row for row in compare(bench)["schedulers"]}
    assert {name: row["runtime"] for name, row in rows.items()} == {
        "dmdas": "starpu",
        "dmda": "starpu",
        "pytorch": "pytorch",
    }
    assert rows["pytorch"]["makespan_s"]["mean"] == bench.train(SMALL)["makespan_s"]


def test_compare_goes_on_where_pytorch_does_not_fit(bench):
    result = compare(bench, "--set=devices.gpu.memory=30MiB")
    assert [row["scheduler"] for row in result["schedulers"]] == ["dmdas", "dmda"]
    assert "pytorch is left out: out of memory" in " ".join(result["warnings"])


STUDY = {"format": 1, "platforms": ["h100"], "workloads": [SMALL], "runs": 3}


def test_a_study_has_one_row_for_pytorch_whatever_the_schedulers_choices(bench):
    study = STUDY | {
        "schedulers": ["dmdas"],
        "runtimes": ["ideal", "pytorch", "starpu"],
        "evictions": ["lru", "belady"],
    }
    assert "pytorch and pytorch" not in bench.study(study)
    rows = [(row["scheduler"], row["runtime"], row["eviction"]) for row in bench.rows("out/summary.csv")]
    others = [("dmdas", runtime, eviction) for runtime in ("ideal", "starpu") for eviction in ("lru", "belady")]
    assert sorted(rows) == sorted([*others, ("pytorch", "pytorch", "none")])
    bench.write("baseline.csv", bench.results().decode())
    assert "ok: 0 of 5" in bench.study(study, "--check=baseline.csv")


def test_a_study_without_schedulers_runs_pytorch(bench):
    bench.study(STUDY | {"noise": "none", "runs": 1, "vary": {"workload.precision": ["bf16", "fp16"]}})
    assert [row["runtime"] for row in bench.rows()] == ["pytorch"] * 2
    assert float(bench.rows()[0]["makespan_s"]) == bench.train(SMALL)["makespan_s"]


def test_a_setting_in_which_pytorch_does_not_fit_still_has_a_verdict(bench):
    study = STUDY | {"schedulers": ["dmdas", "eager"], "runtimes": ["pytorch"], "set": {"devices.gpu.memory": "30MiB"}}
    output = bench.study(study, status=3)
    assert "dmdas is the fastest" in output and "pytorch cannot run" in output


def test_utilisation_is_of_the_precision_that_does_the_work(bench):
    result = bench.train("resnet50:batch=64,microbatch=64")
    assert result["training"]["mfu"] == pytest.approx(result["flops"] / result["makespan_s"] / 494.7e12, rel=0.01)
