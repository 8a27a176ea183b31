"""Closed forms for the habits of real runtimes."""

import pytest

GPU = {"kind": "gpu", "memory": "2GB", "link": {"bandwidth": "1GB/s"}}


def reads(*names, time="1s"):
    return [{"read": name, "time": {"gpu": time}} for name in names]


def gigabytes(names):
    return {name: {"size": "1GB"} for name in names}


@pytest.mark.parametrize(("waits", "makespan_s"), [(False, 4.9), (True, 6.7)])
def test_an_evicting_load_may_wait_for_the_running_kernel(bench, waits, makespan_s):
    machine = {
        "devices": {"gpu": GPU},
        "runtime": {"eviction_waits_for_kernel": waits, "prefetch_evicts": False, "pipeline_depth": 3},
    }
    result = bench.case(machine, {"data": gigabytes("abcd"), "tasks": reads(*"abcd", time="0.9s")})
    # Loads of 1 s follow each other, or the last two each wait for a kernel of 0.9 s.
    assert result["makespan_s"] == pytest.approx(makespan_s)


@pytest.mark.parametrize(("preloads", "makespan_s"), [(False, 3), (True, 2)])
def test_updated_data_may_start_on_the_device(bench, preloads, makespan_s):
    machine = {"devices": {"gpu": GPU}, "runtime": {"updated_data_start_on_device": preloads}}
    graph = {"data": gigabytes("wx"), "tasks": [{"read": "x", "update": "w", "time": {"gpu": "1s"}}]}
    assert bench.case(machine, graph)["makespan_s"] == pytest.approx(makespan_s)


@pytest.mark.parametrize(("pauses", "makespan_s"), [(False, 3), (True, 3 + 2 + 1)])
def test_a_pause_waits_for_all_and_then_clears(bench, pauses, makespan_s):
    machine = {
        "devices": {"cpu": {"kind": "cpu", "count": 3}},
        "runtime": {"application_pauses": pauses, "clearing_per_mib": "1s"},
    }
    tasks = [{"time": {"cpu": "3s"}}, {"time": {"cpu": "1s"}}, {"time": {"cpu": "1s"}, "pause": "2MiB"}]
    assert bench.case(machine, {"tasks": tasks})["makespan_s"] == pytest.approx(makespan_s)


def test_a_task_cannot_wait_across_a_pause(bench):
    tasks = [{"time": {"cpu": "1s"}, "after": "b"}, {"name": "b", "time": {"cpu": "1s"}, "pause": "0B"}]
    assert "after a pause" in bench.case({"devices": {"cpu": {"kind": "cpu"}}}, {"tasks": tasks}, status=2)


# With merges in a deep pipeline: our schedulers must hear of their ends, and the GPUs must wake after them.
@pytest.mark.parametrize("scheduler", ["darts", "lws:code=dagcast"])
def test_the_starpu_engine_runs_the_2021_runtime_with_its_own_habits(bench, scheduler):
    bench.need_engine("starpu")
    machine = ["--platform=gemini", "--runtime=starpu-2021", "--set=devices.cpu.count=0", "--set=devices.gpu.count=4"]
    workload = "resnet50:batch=256,microbatch=32,steps=2"
    theirs = bench.simulate(workload, *machine, "--engine=starpu", scheduler=scheduler)
    ours = bench.simulate(workload, *machine, "--set=runtime.pipeline_depth=4", scheduler=scheduler)
    assert "pipeline_depth=4" in " ".join(theirs["warnings"])
    assert theirs["makespan_s"] == pytest.approx(ours["makespan_s"], rel=0.2)
