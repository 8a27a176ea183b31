"""A change to a platform has the effect that its user expects, or is said to have none."""

import pytest

GPU = {"kind": "gpu", "peak": "1TFLOP/s", "peak_fp16": "4TFLOP/s", "memory_bandwidth": "100TB/s"}


def one_call(kernel, shape, **fields):
    return {"tasks": [{"kernel": kernel, "shape": shape} | fields]}


def test_a_cap_slows_a_row_alike_at_any_precision(bench):
    power = {
        "idle_power": "50W",
        "busy_power": "250W",
        "cap_curve": [{"cap": "100W", "speed": "50%"}, {"cap": "250W", "speed": "100%"}],
    }
    rows = {"gemm": {"gpu": [{"shape": "2000x2000x2000", "time": "40ms", "tail": "12ms"}]}}

    def slowdown(precision):
        graph = one_call("gemm", "2000x2000x2000", precision=precision)
        capped, free = (
            bench.case({"devices": {"gpu": GPU | power | cap}, "kernels": rows}, graph)
            for cap in ({"power_cap": "100W"}, {})
        )
        return capped["makespan_s"] / free["makespan_s"]

    assert slowdown("fp16") == pytest.approx(slowdown("fp32"))
    assert slowdown("fp16") > 1.1


@pytest.mark.parametrize(
    ("platform", "settings", "is_estimate"),
    [("taurus", [], False), ("taurus", ["--set=devices.cpu.frequency=1.2GHz"], True), ("v100", [], True)],
)
def test_power_is_an_estimate_whenever_one_counts(bench, platform, settings, is_estimate):
    assert bench.simulate("lu:tiles=3", "--platform", platform, *settings)["power_is_estimate"] == is_estimate


def test_a_small_kernels_rate_is_not_carried_to_a_large_one(bench):
    platform = {"devices": {"gpu": GPU}, "kernels": {"potrf": {"gpu": [{"shape": "300", "time": "3ms"}]}}}
    at_the_peak_s = 3000**3 / 3 / 1e12
    assert at_the_peak_s < bench.case(platform, one_call("potrf", "3000"))["makespan_s"] < 10 * at_the_peak_s


def test_added_gpus_cross_the_host_bus_unless_told_otherwise(bench):
    data = {f"d{rank}": {"size": "1GB"} for rank in range(8)}
    tasks = [{"read": f"d{rank}", "rank": rank, "time": {"gpu": "0s"}} for rank in range(4, 8)]
    bench.write("g.yaml", {"format": 1, "data": data, "tasks": tasks})

    def makespan_s(link):
        changes = [
            "--set=devices.gpu.count=8",
            "--set=buses.host-bus.bandwidth=10GB/s",
            f"--set=devices.gpu.link={link}",
        ]
        return bench.simulate("g.yaml", "--platform=sirocco", "--runtime=ideal", *changes)["makespan_s"]

    assert makespan_s("{bandwidth: 10GB/s}") == pytest.approx(0.4)
    assert makespan_s("{bandwidth: 10GB/s, via: []}") == pytest.approx(0.1)


def test_cores_without_a_worker_draw_their_idle_power(bench):
    cpu = {"kind": "cpu", "cores": 10, "count": 2, "idle_power": "3W", "busy_power": "8W"}
    assert bench.case({"devices": {"cpu": cpu}}, {"tasks": [{"time": {"cpu": "2s"}}]})["energy_j"] == pytest.approx(
        2 * (8 + 9 * 3)
    )


@pytest.mark.parametrize(
    ("platform", "setting", "words"),
    [
        ("sirocco", "runtime.scheduler_overheads={dmads: 2ms}", "did you mean 'dmdas'"),
        ("sirocco", "devices.gpu.compute_efficiency=50%", "no effect"),
        ("sirocco", "devices.gpu.peak=9TFLOP/s", "speedup"),
        ("sirocco", "devices.cpu.sockets=40", "sockets"),
        ("h100", "devices.gpu.peak_fp16=9TFLOP/s", "no effect"),
        ("taurus", "runtime.launch_overhead=1ms", "no effect"),
        ("taurus", "link_speedup=2", "no effect"),
    ],
)
def test_a_setting_that_cannot_matter_is_told(bench, platform, setting, words):
    assert words in " ".join(bench.simulate("cholesky:tiles=4", "--platform", platform, "--set", setting)["warnings"])


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_a_warning_of_no_effect_is_true(bench, precision):
    choice = [f"resnet50:batch=32,precision={precision}", "--platform=v100"]
    changed = bench.simulate(*choice, "--set=devices.gpu.peak_fp16=30TFLOP/s")
    is_the_same = changed["makespan_s"] == bench.simulate(*choice)["makespan_s"]
    assert is_the_same == ("no effect" in " ".join(changed["warnings"])) == (precision == "fp32")


def test_a_measured_peak_is_not_discounted(bench):
    rates = {"count": 1, "memory_bytes": 1e10, "bytes_per_s": 1e14, "flops_per_s fp32": 2e12}
    rates |= {"link_bytes_per_s host gpu0": 1e15, "link_bytes_per_s gpu0 host": 1e15}
    times = ["kernel_latency_s", "launch_s", "issue_transfer_s", "allocate_s", "free_s", "pin_mib_s"]
    rates |= dict.fromkeys([*times, "link_latency_s host gpu0", "link_latency_s gpu0 host"], 0)
    bench.write(
        "s.samples",
        "dagcast samples 1\nnote gpu hardware = a GPU\nnote gpu libraries = none\nnote gpu date = 2026-01-01\n"
        + "".join(f"gpu {key} = {value}\n" for key, value in rates.items())
        + "done peaks\n",
    )
    bench.run("calibrate", "--samples=s.samples", "--out=p.yaml")
    bench.write("g.yaml", {"format": 1} | one_call("gemm", "1000x1000x1000"))
    assert bench.simulate("g.yaml", "--platform=p.yaml")["makespan_s"] == pytest.approx(1e-3, rel=1e-3)
