"""Closed forms for power caps, frequency states and power curves."""

import pytest

POWER = {"idle_power": "20W", "busy_power": "220W"}
CURVE = [{"cap": "120W", "power": "110W", "speed": "50%"}, {"cap": "220W", "speed": "100%"}]
STATES = [{"frequency": "1GHz", "busy_power": "70W"}, {"frequency": "2GHz", "busy_power": "220W"}]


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


@pytest.mark.parametrize("nodes", [1, 2])
def test_busy_workers_are_counted_by_node_and_not_by_memory(bench, nodes):
    group = {"kind": "gpu", "count": 2, "memory": "1GB", "link": {"bandwidth": "1GB/s"}, "idle_power": "0W"}
    platform = {
        "devices": {"gpu": group | {"power_by_busy_workers": {1: "100W", 2: "150W"}}},
        "cluster": {"nodes": nodes, "network": {"bandwidth": "1GB/s", "idle_power": "0W", "busy_power": "0W"}},
    }
    tasks = [{"time": {"gpu": "1s"}, "rank": rank} for rank in range(2 * nodes)]
    assert bench.case(platform, {"tasks": tasks})["energy_j"] == pytest.approx(150 * nodes)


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
