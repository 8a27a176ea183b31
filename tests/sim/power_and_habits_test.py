"""Closed forms for power caps, frequency states, power curves, and the habits of real runtimes."""

import pytest

POWER = {"idle_power": "20W", "busy_power": "220W"}
CURVE = [{"cap": "120W", "power": "110W", "speed": "50%"}, {"cap": "220W", "speed": "100%"}]
STATES = [{"frequency": "1GHz", "busy_power": "70W"}, {"frequency": "2GHz", "busy_power": "220W"}]
GPU = {"kind": "gpu", "memory": "2GB", "link": {"bandwidth": "1GB/s"}}


def reads(*names, time="1s"):
    return [{"read": name, "time": {"gpu": time}} for name in names]


def gigabytes(names):
    return {name: {"size": "1GB"} for name in names}


@pytest.mark.parametrize(
    ("row", "cap", "time_s", "power_w"),
    [
        ({}, "120W", 2, 110),
        ({}, "170W", 1 / 0.75, 165),
        ({}, "300W", 1, 220),
        ({}, "70W", 4, 65),
        # Four fifths active, so as fast as a fully active kernel under 20 + 100 / 0.8 W.
        ({"tail": "0.2s"}, "120W", 1 / 0.625, 110),
        ({"power": "100W"}, "120W", 1, 100),
        # Twice as active, so as fast as a fully active kernel under 20 + 200 / 2 W, with twice its added draw.
        ({"power": "420W"}, "220W", 2, 200),
    ],
)
def test_a_cap_follows_the_curve(bench, row, cap, time_s, power_w):
    machine = {
        "devices": {"gpu": {"kind": "gpu", "cap_curve": CURVE, "power_cap": cap} | POWER},
        "kernels": {"mine": {"gpu": [{"time": "1s"} | row]}},
    }
    result = bench.case(machine, {"tasks": [{"kernel": "mine"}]})
    assert (result["makespan_s"], result["energy_j"]) == pytest.approx((time_s, time_s * power_w))


def test_a_cap_without_a_curve_is_marked_as_an_estimate(bench):
    machine = {"devices": {"gpu": {"kind": "gpu", "power_cap": "120W"} | POWER}}
    result = bench.case(machine, {"tasks": [{"time": {"gpu": "1s"}}]})
    assert result["makespan_s"] > 1 and result["power_is_estimate"] and "no cap_curve" in result["warnings"][0]


@pytest.mark.parametrize(
    ("flops", "size", "time_s"), [("1GFLOP", "0B", 2), ("0.1GFLOP", "1GB", 1), ("0.8GFLOP", "1GB", 1.6)]
)
def test_a_lower_frequency_slows_only_the_operations(bench, flops, size, time_s):
    speeds = {
        "peak": "1GFLOP/s",
        "memory_bandwidth": "1GB/s",
        "compute_efficiency": "100%",
        "bandwidth_efficiency": "100%",
    }
    machine = {"devices": {"cpu": {"kind": "cpu", "frequency_states": STATES, "frequency": "1000MHz"} | POWER | speeds}}
    result = bench.case(machine, {"tasks": [{"flops": flops, "bytes": size}]})
    assert (result["makespan_s"], result["energy_j"]) == pytest.approx((time_s, 70 * time_s))


def test_power_follows_the_number_of_busy_workers(bench):
    group = {"kind": "cpu", "count": 5, "idle_power": "1W", "power_by_busy_workers": {1: "30W", 3: "50W", 4: "56W"}}
    tasks = [{"time": {"cpu": f"{seconds}s"}} for seconds in (1, 2, 3, 4, 5)]
    result = bench.case({"devices": {"cpu": group}}, {"tasks": tasks})
    assert result["energy_j"] == pytest.approx(5 * 5 + 70 + 56 + 50 + 40 + 30)
    assert sum(worker["energy_j"] for worker in result["workers"]) == pytest.approx(result["energy_j"])


def test_a_fixed_task_keeps_its_time_at_the_lower_draw(bench):
    group = {
        "kind": "cpu",
        "idle_power": "20W",
        "power_by_busy_workers": {1: "300W", 2: "400W"},
        "frequency_states": STATES,
        "frequency": "1GHz",
    }
    result = bench.case({"devices": {"cpu": group}}, {"tasks": [{"time": {"cpu": "1s"}, "fixed": True}]})
    assert (result["makespan_s"], result["energy_j"]) == pytest.approx((1, 20 + 300 * (70 - 20) / (220 - 20)))


@pytest.mark.parametrize(
    ("platform", "setting", "cause"),
    [
        ("v100", "devices.gpu.power_cap=20W", "idle power"),
        ("v100", "devices.gpu.power_cap=150", "no unit"),
        ("v100", "devices.gpu.cap_curve.2.speed=90%", "end at 100%"),
        ("v100", "devices.gpu.frequency=1GHz", "no frequency_states"),
        ("taurus", "devices.cpu.frequency=1.3GHz", "1.2GHz, 1.6GHz"),
        ("taurus", "devices.cpu.busy_power=9W", "one or the other"),
        ("taurus", "devices.cpu.power_by_busy_workers.3=10W", "rising"),
    ],
)
def test_bad_power_settings_are_refused(bench, platform, setting, cause):
    assert cause in bench.run(
        "run", "--platform", platform, "--workload=mlp", "--scheduler=dm", "--set", setting, status=2
    )


def test_a_tail_does_not_grow_with_the_batch(bench):
    machine = {
        "devices": {"gpu": {"kind": "gpu"}},
        "kernels": {"batchnorm_forward": {"gpu": [{"shape": "8x4x4", "time": "5s", "tail": "1s"}]}},
    }
    assert bench.case(machine, {"tasks": [{"kernel": "batchnorm_forward", "shape": "24x4x4"}]})[
        "makespan_s"
    ] == pytest.approx(1 + 3 * 4)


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
def test_the_starpu_engine_runs_gemini_with_its_own_habits(bench, scheduler):
    if not bench.program.with_name("dagcast-starpu").exists():
        pytest.skip("the starpu engine is not built")
    machine = ["--platform=gemini", "--set=devices.cpu.count=0", "--set=devices.gpu.count=4"]
    workload = "resnet50:batch=256,microbatch=32,steps=2"
    theirs = bench.simulate(workload, *machine, "--engine=starpu", scheduler=scheduler)
    ours = bench.simulate(workload, *machine, "--set=runtime.pipeline_depth=4", scheduler=scheduler)
    assert "pipeline_depth=4" in " ".join(theirs["warnings"])
    assert theirs["makespan_s"] == pytest.approx(ours["makespan_s"], rel=0.2)
