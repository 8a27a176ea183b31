"""Kernel models and power models, on a GPU whose figures are round; and the presets, against measurements."""

import json
import random

import pytest

PEAK, BANDWIDTH, UNITS = 1e14, 1e12, 100
GPU = {"kind": "gpu", "memory": "16GiB", "link": {"bandwidth": "10GB/s"}, "multiprocessors": UNITS}
GPU |= {"peak": "10TFLOP/s", "peak_bf16": "100TFLOP/s", "memory_bandwidth": "1000GB/s"}
CLOCKS = [
    {"clock": "100MHz", "voltage": "100%", "idle": "100%"},
    {"clock": "1000MHz", "voltage": "100%", "idle": "100%"},
]
# A long product draws 100 W idle, and 400 W more at the highest clock.
POWERED = {"idle_power": "100W", "busy_power": "400W", "power_model": {"pj_per_tensor_flop": 4, "clocks": CLOCKS}}
LONG_SHAPE, LONG_S = "25600x25600x25600", 2 * 25600**3 / PEAK
PRESETS = ["a100-40gb", "a100-80gb", "a100-pcie-40gb", "a100-pcie-80gb", "h100", "h200", "rtx-4090", "v100-pcie"]


def graph(bench, kernel, shapes, precision="bf16"):
    return bench.write(
        "g.yaml",
        {"format": 1, "tasks": [{"kernel": kernel, "shape": shape, "precision": precision} for shape in shapes]},
    )


def platform(bench, models, **fields):
    return bench.write("p.yaml", {"format": 1, "devices": {"gpu": GPU | {"kernel_models": models} | fields}})


def cost(bench, kernel, shape, models, **fields):
    return bench.costs(graph(bench, kernel, [shape]), platform=platform(bench, models, **fields))[0]


def test_a_long_product_runs_at_its_efficiency_after_its_ramp(bench):
    model = {"efficiency": "80%", "ramp": 2560, "latency": "1ms"}
    assert cost(bench, "dense_forward", LONG_SHAPE, {"product_bf16": model})["time_s"] == pytest.approx(
        1e-3 + LONG_S * 1.1 / 0.8, rel=1e-4
    )


def test_one_tile_more_than_a_wave_costs_a_second_wave(bench):
    # Smaller tiles starve, and splitting the depth is dear.
    models = {"product_bf16": {"last_wave": "100%", "full_tile": 1000, "split_latency": "1s", "bandwidth": "1000%"}}
    full, over = (
        cost(bench, "matmul_forward", f"{tiles}x256x128x8192", models)["time_s"] for tiles in (UNITS, UNITS + 1)
    )
    assert over / full == pytest.approx(2, rel=1e-3)


def test_a_thin_product_waits_for_its_weights(bench):
    time_s = cost(bench, "dense_forward", "1x32768x32768", {"product_bf16": {"bandwidth": "50%"}})["time_s"]
    assert time_s == pytest.approx(2 * 32768**2 / (0.5 * BANDWIDTH), rel=1e-3)


def test_a_memory_bound_kernel_has_a_latency_and_a_bandwidth(bench):
    models = {"elementwise": {"bandwidth": "75%", "latency": "4us"}}
    assert cost(bench, "add", "1000000", models)["time_s"] == pytest.approx(4e-6 + 6e6 / (0.75 * BANDWIDTH), rel=1e-4)


@pytest.mark.parametrize(("mask", "share"), [(1, 1), (2, 0.5)])
def test_long_attention_runs_at_its_efficiency_on_the_pairs_that_it_keeps(bench, mask, share):
    time_s = cost(
        bench, "attention_forward", f"8x32x32768x128x32768x8x{mask}", {"attention_forward": {"efficiency": "50%"}}
    )["time_s"]
    assert time_s == pytest.approx(share * 4 * 8 * 32 * 32768**2 * 128 / (0.5 * PEAK), rel=0.01)


@pytest.mark.parametrize(
    ("kernel", "models", "source"),
    [
        ("layernorm_forward", {"layernorm_forward": {}}, "interpolated"),
        ("rmsnorm_forward", {"layernorm_forward": {}}, "extrapolated"),
        ("layernorm_forward", {"layernorm_forward": {"borrowed": True}}, "estimated"),
        ("layernorm_forward", {"product_bf16": {}}, "estimated"),
    ],
)
def test_a_cost_keeps_its_class(bench, kernel, models, source):
    assert cost(bench, kernel, "4096x4096", models)["source"] == source


def test_a_gpu_without_tables_has_only_estimates(bench):
    assert {one["source"] for one in bench.costs("llama3-1b:layers=1", platform="rtx-4090")} == {"estimated"}


def test_a_measured_row_goes_before_the_model(bench):
    rows = "--set=kernels={dense_forward: {gpu: [{shape: 64x64x64, precision: bf16, time: 1s}]}}"
    (one,) = bench.costs(graph(bench, "dense_forward", ["64x64x64"]), rows)
    assert (one["time_s"], one["source"]) == (1, "measured")


# At one voltage, the draw above idle follows the clock.
@pytest.mark.parametrize(
    ("fields", "clock"),
    [
        ({}, 1),
        ({"power_limit": "300W"}, 0.5),
        ({"power_limit": "600W", "power_cap": "200W"}, 0.25),
        ({"power_limit": "300W", "power_cap": "450W"}, 0.5),
        ({"frequency": "800MHz"}, 0.8),
    ],
)
def test_the_clock_falls_until_the_draw_meets_the_limit(bench, fields, clock):
    path = platform(bench, {"product_bf16": {}}, **POWERED | fields)
    result = bench.simulate(graph(bench, "dense_forward", [LONG_SHAPE]), "--platform", path)
    assert result["makespan_s"] == pytest.approx(LONG_S / clock, rel=1e-3)
    assert result["energy_j"] / result["makespan_s"] == pytest.approx(100 + 400 * clock, rel=1e-3)


def test_the_draw_follows_the_square_of_the_voltage(bench):
    clocks = [{"clock": "500MHz", "voltage": "70%", "idle": "60%"}, CLOCKS[1]]
    fields = POWERED | {"frequency": "500MHz", "power_model": {"pj_per_tensor_flop": 4, "clocks": clocks}}
    power_w = cost(bench, "dense_forward", LONG_SHAPE, {"product_bf16": {}}, **fields)["power_w"]
    assert power_w == pytest.approx(60 + 400 * 0.5 * 0.7**2, rel=1e-3)


@pytest.mark.parametrize(
    ("preset", "limit_w"), [("h100", 700), ("h200", 700), ("a100-80gb", 400), ("a100-pcie-80gb", 300)]
)
def test_training_keeps_within_the_boards_limit_and_any_cap(bench, preset, limit_w):
    def run(*settings):
        result = bench.train("llama3-1b:layers=4,batch=2", *settings, platform=preset)
        return result["makespan_s"], result["workers"][0]["energy_j"] / result["makespan_s"]

    (free_s, free_w), (capped_s, capped_w) = run(), run(f"--set=devices.gpu.power_cap={0.6 * limit_w}W")
    assert 0.7 * limit_w < free_w <= 1.01 * limit_w and 0.5 * limit_w < capped_w <= 0.61 * limit_w
    assert free_s < capped_s < free_s / 0.55


@pytest.mark.parametrize("preset", PRESETS)
def test_no_product_beats_the_data_sheet_or_gets_quicker_as_it_doubles(bench, preset):
    draw = random.Random(preset)
    shapes = [[8 * round(2 ** draw.uniform(0, 11)) for _ in range(3)] for _ in range(60)]
    names = ["x".join(map(str, [rows * factor, *sides])) for rows, *sides in shapes for factor in (1, 2)]
    costs = {one["shape"]: one for one in bench.costs(graph(bench, "dense_forward", names, "fp16"), platform=preset)}
    assert all(
        costs[small]["time_s"] <= costs[large]["time_s"] for small, large in zip(names[::2], names[1::2], strict=True)
    )
    peak = {"h": 990e12, "a": 312e12, "r": 166e12, "v": 112e12}[preset[0]]
    assert 0.5 * peak < max(one["flops"] / one["time_s"] for one in costs.values()) < peak


def test_a_printed_preset_is_the_same_machine(bench):
    bench.write("h200.yaml", bench.run("list", "platforms", "h200"))
    printed, preset = (bench.train("llama3-1b:layers=1", platform=name) for name in ("h200.yaml", "h200"))
    assert json.dumps(printed["training"]["memory"]) == json.dumps(preset["training"]["memory"])
    assert (printed["makespan_s"], printed["energy_j"]) == pytest.approx((preset["makespan_s"], preset["energy_j"]))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kernel_models": {"product_bf61": {}}}, "product_bf16"),
        ({"kernel_models": {"elementwise": {"bandwidth": "0%"}}}, "above 0%"),
        (POWERED | {"power_model": {"clocks": CLOCKS[:1] * 2}}, "each clock once"),
        (POWERED | {"power_limit": "50W"}, "idle_power"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(bench, fields, cause):
    message = bench.case({"devices": {"gpu": GPU | fields}}, "lu", status=2)
    assert "p.yaml:" in message and cause in message


def test_a_cap_that_no_clock_can_meet_is_named(bench):
    path = platform(bench, {"product_bf16": {}}, **POWERED | {"power_cap": "120W"})
    result = bench.simulate(graph(bench, "dense_forward", [LONG_SHAPE]), "--platform", path)
    assert "cannot keep to its power_cap" in " ".join(result["warnings"])


def test_fp8_saves_no_energy_on_a_gpu_without_it(bench):
    path = platform(bench, {"product_bf16": {}}, **POWERED)
    narrow, wide = (
        bench.costs(graph(bench, "dense_forward", [LONG_SHAPE], name), platform=path)[0] for name in ("fp8", "bf16")
    )
    assert narrow["power_w"] * narrow["time_s"] >= wide["power_w"] * wide["time_s"]


def test_the_same_chip_trains_at_the_same_speed(bench):
    h100, h800 = (
        bench.train("llama3-1b:layers=2", f"--set=devices.gpu={{model: {name}, link: {{bandwidth: 50GB/s}}}}")
        for name in ("h100", "h800")
    )
    assert h100["makespan_s"] == h800["makespan_s"]


def test_energies_that_cover_different_parts_are_not_compared_in_silence(bench):
    def warnings(*platforms):
        bench.study({"format": 1, "platforms": platforms, "workloads": ["mlp"], "runs": 2})
        return (bench.folder / "out/report.html").read_text()

    assert "do not cover the same parts" not in warnings("h100", "h200", "a100-80gb", "rtx-4090")
    assert "do not cover the same parts" in warnings("h100", "v100")
