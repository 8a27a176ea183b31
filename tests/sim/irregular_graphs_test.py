"""Closed forms for pruning, unfolding, kinds of device and implementations, and the schedulers that go with them."""

import pytest

POWER = {"idle_power": "0W", "busy_power": "100W"}
LINKED = {"memory": "1GB", "link": {"bandwidth": "1GB/s"}}


def cores(count, **fields):
    return {"devices": {"cpu": {"kind": "cpu", "count": count} | fields}}


def hybrid(count):
    return {"devices": cores(count)["devices"] | {"gpu": {"kind": "gpu"} | LINKED}}


@pytest.mark.parametrize(("priority", "skipped"), [(1, 2), (-1, 0)])
def test_what_is_skipped_depends_on_the_order(bench, priority, skipped):
    time = {"time": {"cpu": "1s"}}
    tasks = [
        {"score": 9, "bound": 9, "priority": priority} | time,
        {"write": "a", "score": 1, "bound": 5} | time,
        {"read": "a", "write": "b", "score": 2, "bound": 5} | time,
        {"read": "b", "score": 3, "bound": 5} | time,
    ]
    data = {name: {"size": "1B", "temporary": True} for name in "ab"}
    result = bench.case(cores(1), {"data": data, "tasks": tasks}, scheduler="prio")
    assert (result["skipped_tasks"], result["makespan_s"], result["lower_bound_s"]) == (
        skipped,
        4 - skipped,
        4 - skipped,
    )


# In growing squares the best score is d at distance d, and a block that is g off the diagonal has d - 3g, or 0. With
# what is left added, it is hopeless beyond the middle once 3g > n - d: what runs is the first square, 1/4 of the
# matrix, and a band of 1/12.
def test_equal_sequences_prune_two_thirds_of_the_matrix(bench):
    result = bench.case(cores(1, peak="1GFLOP/s"), "wavefront:blocks=200,block=8,similarity=100%", scheduler="prio")
    assert result["skipped_tasks"] / 200**2 == pytest.approx(2 / 3, abs=0.02)
    assert bench.case(cores(1, peak="1GFLOP/s"), "wavefront:similarity=0%")["skipped_tasks"] == 0


def coarse_task(**fields):
    parts = {name: {"of": 0, "size": "250MB"} for name in "abcd"}
    unfolding = {"parts": parts, "tasks": [{"update": name, "time": {"cpu": "2s"}} for name in "abcda"]}
    tasks = [
        {"update": "x", "time": {"gpu": "1s"}},
        {"update": "x", "unfolds": "fine", "time": {"cpu": "9s", "gpu": "7s"}} | fields,
    ]
    return {"data": {"x": {"size": "1GB"}}, "unfoldings": {"fine": unfolding}, "tasks": tasks + tasks[:1]}


def test_an_unfolded_task_brings_its_data_home_and_runs_its_parts(bench):
    result = bench.case(hybrid(4), coarse_task())
    assert (result["makespan_s"], result["tasks"], result["unfolded_tasks"]) == (pytest.approx(2 + 1 + 2 * 2 + 2), 7, 1)


def test_a_task_stays_whole_when_the_accelerator_is_the_quicker(bench):
    result = bench.case(hybrid(1) | {"runtime": {"unfold_below": 0}}, coarse_task())
    assert (result["makespan_s"], result["unfolded_tasks"]) == (pytest.approx(1 + 1 + 7 + 1), 0)


def test_an_unfolding_must_suit_its_task(bench):
    assert "only reads" in bench.case(hybrid(1), coarse_task(update=[], read="x"), status=2)
    assert "larger than" in bench.case(hybrid(1), coarse_task() | {"data": {"x": {"size": "1MB"}}})["warnings"][0]


def test_unfolding_keeps_choleskys_operations(bench):
    platform = cores(4, peak="1GFLOP/s") | {"runtime": {"unfold_below": 1000}}
    unfolded, fine = (
        bench.case(platform, f"cholesky:{options}") for options in ("tiles=3,tile=96,split=3", "tiles=9,tile=32")
    )
    assert (unfolded["unfolded_tasks"], unfolded["tasks"]) == (10, 9 * 10 * 11 / 6)
    assert unfolded["flops"] == pytest.approx(fine["flops"]) == pytest.approx(288**3 / 3, rel=0.01)


def test_an_fpga_runs_only_its_kernels(bench):
    platform = cores(1, peak="1GFLOP/s")
    platform["devices"]["fpga"] = {"kind": "fpga", "peak": "1TFLOP/s", "runs_only": ["gemm"]}
    result = bench.case(platform, "cholesky:tiles=5,tile=64", scheduler="dmda")
    assert {worker["name"]: worker["tasks"] for worker in result["workers"]} == {"fpga0": 10, "cpu0": 25}


@pytest.mark.parametrize(
    ("scheduler", "time_s", "energy_j"), [("eager", 1, 100), ("dmda", 1, 100), ("dmda:gamma=100000", 2, 40)]
)
def test_a_scheduler_chooses_among_implementations(bench, scheduler, time_s, energy_j):
    kernels = {"mine@frugal": {"cpu": [{"time": "2s", "power": "20W"}]}, "mine@quick": {"cpu": [{"time": "1s"}]}}
    result = bench.case(cores(1, **POWER) | {"kernels": kernels}, {"tasks": [{"kernel": "mine"}]}, scheduler=scheduler)
    assert (result["makespan_s"], result["energy_j"]) == (time_s, energy_j)


@pytest.mark.parametrize(
    ("workload", "tasks", "flops"),
    [
        ("qr:tiles=12,tile=10", 12 * 13 * 25 / 6, 4 / 3 * 120**3),
        ("jacobi2d:tiles=3,tile=10,steps=4", 36, 5 * 900 * 4),
        ("heat1d:tiles=3,tile=10,steps=4", 12, 3 * 30 * 4),
        ("rtm:size=8,slabs=2,steps=6,every=3", 2 * (12 + 4), 512 * (12 * 33 + 2 * 2)),
        ("als:users=40,items=20,ratings=100000,factors=6,blocks=4,iterations=1", 40, 2 * 100000 * 54 + 60 * 144),
    ],
)
def test_a_workload_has_its_textbook_counts(bench, workload, tasks, flops):
    result = bench.case(cores(1, peak="1GFLOP/s"), workload)
    assert (result["tasks"], result["flops"]) == (tasks, pytest.approx(flops, rel=1e-3))


def test_heteroprio_gives_each_kind_what_it_does_best(bench):
    tasks = [{"time": {"cpu": "20s", "gpu": "1s"}}, {"time": {"cpu": "1s", "gpu": "1s"}}] * 6
    assert (
        bench.case(hybrid(1) | {"runtime": {"pipeline_depth": 1}}, {"tasks": tasks}, scheduler="heteroprio")[
            "makespan_s"
        ]
        == 6
    )


def test_metis_cuts_between_chains_in_proportion_to_speed(bench):
    data = {f"d{chain}": {"size": "1MB", "temporary": True} for chain in range(16)}
    tasks = [
        {"update" if step else "write": name, "time": {"cpu": "3s", "gpu": "1s"}} for step in range(10) for name in data
    ]
    result = bench.case(hybrid(1), {"data": data, "tasks": tasks}, scheduler="metis:phases=1")
    assert (result["makespan_s"], result["transfers"]) == (120, 0)


def test_hfp_loads_each_family_of_tasks_once(bench):
    data = {name: {"size": "400MB"} for name in "abcdef"}
    tasks = [{"read": list(pair), "time": {"gpu": "1s"}} for pair in ["ab", "cd", "ef"] * 5]
    graph = {"submit_before_start": True, "data": data, "tasks": tasks}
    assert bench.case(hybrid(0), graph, scheduler="hfp")["loads"] == 6
    assert bench.case(hybrid(0), graph, scheduler="dm")["loads"] > 20


def test_mheft_keeps_up_with_heft_where_estimates_assume_contention(bench):
    scenario = ["gemm2d:blocks=60", "--platform=gemini", "--set=devices.gpu.memory=500MiB"]
    mheft_s, heft_s = (bench.simulate(*scenario, scheduler=name)["makespan_s"] for name in ("mheft", "heft"))
    assert mheft_s < 1.1 * heft_s


def test_mheft_finishes_where_heft_fills_the_ram(bench):
    data = {f"d{index}": {"size": "1GB", "temporary": True} for index in range(8)} | {
        "sum": {"size": "1GB", "merge_time": {"cpu": "0s"}}
    }
    tasks = []
    for index in range(8):
        tasks += [
            {"write": f"d{index}", "time": {"cpu": "1s"}},
            {"read": f"d{index}", "reduce": "sum", "time": {"cpu": "1s"}},
        ]
    platform, graph = cores(4) | {"memory": "3GB"}, {"data": data, "tasks": tasks}
    assert "stuck" in bench.case(platform, graph, scheduler="heft", status=3)
    assert bench.case(platform, graph, scheduler="mheft")["tasks"] == 16


@pytest.mark.parametrize("workers", [2, 5, 8])
def test_mheft_needs_no_more_memory_than_one_core_in_submission_order(bench, workers):
    workload = "resnet18:batch=48,microbatch=1,image=64,in_flight=all"
    speeds = {"peak": "10GFLOP/s", "memory_bandwidth": "10GB/s"}
    # Parameters, their gradient and one private copy of it, the samples, and one micro-batch's activations.
    platform = cores(workers, **speeds) | {"memory": f"{3 * 4 * 11689512 + 10000000}B"}
    assert bench.case(platform, workload, scheduler="mheft")["tasks"] > 0
    assert "stuck" in bench.case(platform, workload, scheduler="prio", status=3)
