#!/usr/bin/env python3
"""Fits a GPU's kernel models and power model to tables of measurements, and writes them into its file.

A quarter of the sizes is left out of the fit, and the errors that it prints are those on these sizes.
"""

import argparse
import copy
import json
import math
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from common import available_cores, print_table
from kernel_rows import Measurement, price, read_measurements, time_ratios
from scipy.optimize import least_squares
from training_rows import Prediction, Row, forward_pass, predict, read_table

Fields = dict[str, Any]


@dataclass(frozen=True)
class Constant:
    start: float
    low: float
    high: float
    unit: str = ""


def share(start: float, high: float = 100) -> Constant:
    return Constant(start, 1, high, "%")


LATENCY = Constant(3, 1, 30, "us")
PRODUCT = {
    "efficiency": share(80),
    "bandwidth": share(80),
    "latency": LATENCY,
    "ramp": Constant(80, 0, 2000),
    "full_tile": Constant(100, 16, 256),
    "last_wave": Constant(50, 0, 100, "%"),
    "split_latency": Constant(3, 0, 50, "us"),
}
ATTENTION = {
    "efficiency": share(80),
    "latency": Constant(8, 1, 30, "us"),
    "ramp": Constant(50, 0, 2000),
    "softmax": Constant(40, 0, 500),
    "passes": Constant(1, 0, 10),
}
# No large kernel in any table gets more than 93%. A small one seems to, since its last writes stay in the cache.
STREAM = {"bandwidth": share(80, 93), "latency": Constant(2, 1, 30, "us")}
ROW_STREAM = STREAM | {"passes": Constant(0.3, 0, 10)}
POWER = {
    "active": Constant(50, 0, 500, "W"),
    "pj_per_tensor_flop": Constant(0.5, 0, 10),
    "pj_per_byte": Constant(60, 0, 500),
}
# Each of these is fitted only if some row shows it.
POWER_IN_FP32 = {"pj_per_flop": Constant(8, 0, 100)}
POWER_AT_LIMIT = {"held_share": Constant(97, 80, 100, "%")}
POWER_BY_CLOCK = {"memory_clock": Constant(700, 1, 3000, "MHz")}
BURST = {"burst_joules": Constant(0.2, 0, 100)}
NESTED = {"like", "device", "devices", "kernels", "fits", "links", "buses"}
MOST_PASSES_FITTED = 30
# A burst of kernels this short ends before the power limit acts.
UNTHROTTLED_S = 200e-6
# How hard a constant of the power model is drawn to its usual value, which decides only what the rows leave open.
PULL_TO_USUAL = 0.03
# FlashAttention-2's backward pass reaches this share of its forward pass's efficiency on the H200.
BACKWARD_SHARE = 0.9
# On the A100, the voltage rises as this power of the idle draw.
VOLTAGE_BY_IDLE_POWER = 0.8


class Gpu:
    """The fields of a GPU as they stand, and a platform file that has them."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self.scratch = path, scratch
        self.document: Fields = yaml.safe_load(path.read_text(encoding="utf-8-sig"))
        self.fields: Fields = self.document.get("device") or self.document["devices"]["gpu"]
        self.kin = [
            yaml.safe_load(path.with_name(f"{name}.yaml").read_text())["device"]
            for name in self.document.get("like", [])
        ]

    def inherited(self, *keys: str) -> Fields:
        """The GPU's own block under these keys, or else its nearest kin's."""
        for fields in (self.fields, *self.kin):
            for key in keys:
                fields = fields.get(key, {})
            if fields:
                return copy.deepcopy(fields)
        return {}

    def platform(self, has_power: bool = True) -> str:
        names = {name for fields in (self.fields, *self.kin) for name in fields.get("kernel_models", {})}
        group = self.fields | {"kernel_models": {name: self.inherited("kernel_models", name) for name in names}}
        group.pop("power_model", None)
        if has_power and "power_limit" in self.fields and self.inherited("power_model"):
            group["power_model"] = self.inherited("power_model")
        path = self.scratch / "gpu.json"
        path.write_text(json.dumps({"format": 1, "devices": {"gpu": {"link": {"bandwidth": "25GB/s"}} | group}}))
        return str(path)

    def save(self) -> None:
        """With one line for each source, and for each kernel's constants."""
        parts = [
            yaml.safe_dump(
                {key: value},
                sort_keys=False,
                default_flow_style=None if key in NESTED else False,
                width=math.inf,
                allow_unicode=True,
            )
            for key, value in self.document.items()
        ]
        self.path.write_text("".join(parts))


def fit(block: Fields, constants: dict[str, Constant], residuals: Callable[[], list[float]], pull: float = 0) -> None:
    """Sets the block's constants to those with the least robust sum of the residuals: logarithms of ratios."""

    def put(values: Any, digits: int) -> None:
        for (name, constant), value in zip(constants.items(), values, strict=True):
            number = (
                float(f"{value:.{digits}g}") if value > 0.02 * constant.start or constant.low > 0 or digits > 3 else 0.0
            )
            block[name] = f"{number:.10g}{constant.unit}" if constant.unit else number

    def evaluate(values: Any) -> Any:
        put(values, 10)
        return np.concatenate([residuals(), pull * np.log(np.maximum(values / np.array(starts), 1e-3))])

    starts, lows, highs = zip(*((one.start, one.low, one.high) for one in constants.values()), strict=True)
    best = least_squares(
        evaluate, starts, bounds=(lows, highs), x_scale=starts, loss="soft_l1", f_scale=0.04, diff_step=0.01, ftol=1e-3
    )
    put(best.x, 3)


def constants_of(name: str, rows: list[Measurement]) -> tuple[dict[str, Constant], Fields]:
    """Those that the rows can show, and fixed values for the others."""
    if name == "winograd":
        return {"efficiency": share(80), "bandwidth": share(60), "latency": Constant(10, 1, 100, "us")}, {}
    is_attention = name.startswith(("attention", "flash2"))
    wanted = (
        PRODUCT
        if name.startswith("product")
        else ATTENTION
        if is_attention
        else ROW_STREAM
        if "x" in rows[0].shape
        else STREAM
    )
    unseen = set()
    if all(one.has_launch or one.time_s > 10e-6 * wanted["latency"].start for one in rows):
        unseen |= {"latency", "split_latency"}
    if is_attention and len({one.shape.split("x")[3] for one in rows}) == 1:
        unseen |= {"softmax"}
    if is_attention and "latency" in unseen:
        unseen |= {"ramp"}
    fixed = {key: f"{one.start:g}{one.unit}" if one.unit else one.start for key, one in wanted.items() if key in unseen}
    return {key: one for key, one in wanted.items() if key not in unseen}, fixed


def fit_kernels(gpu: Gpu, measurements: list[Measurement], knows_power: bool) -> None:
    by_model: dict[str, list[Measurement]] = defaultdict(list)
    for one in measurements:
        if one.models != "power" and not one.is_held_out:
            by_model[one.models].append(one)
    # Each goes after those that it builds on.
    for name in sorted(
        by_model, key=lambda name: (name != "elementwise", name == "winograd", name.endswith("backward"), name)
    ):
        rows = by_model[name]
        constants, block = constants_of(name, rows)
        gpu.fields.setdefault("kernel_models", {})[name] = block

        # Only products draw enough to meet the power limit in a benchmark.
        has_power = name.startswith("product") and knows_power
        if name == "product_bf16" and not has_power:
            rows = [one for one in rows if one.time_s < UNTHROTTLED_S] or rows

        def residuals(rows: list[Measurement] = rows, has_power: bool = has_power) -> list[float]:
            return [math.log(ratio) for ratio in time_ratios(gpu.platform(has_power), rows)]

        fit(block, constants, residuals)


def complete_attention(gpu: Gpu) -> None:
    """Before the GPUs that have fp8, the best kernel is FlashAttention-2."""
    models = gpu.fields["kernel_models"]
    if forward := models.get("attention_forward"):
        efficiency = f"{BACKWARD_SHARE * float(forward['efficiency'].rstrip('%')):.3g}%"
        models.setdefault("attention_backward", forward | {"efficiency": efficiency, "borrowed": True})
    for way in ("forward", "backward") if forward and "peak_fp8" not in gpu.fields else ():
        models.setdefault(f"flash2_{way}", dict(models[f"attention_{way}"]))


def fit_clocks(rows: list[Row]) -> tuple[list[Fields], float]:
    """The lowest clock, the one at which the draw starts to climb and the highest; and the idle draw at the highest."""
    rows = sorted(rows, key=lambda row: float(row["clock_hz"]))
    clocks = np.array([float(row["clock_hz"]) for row in rows])
    # A GPU that has not slowed down yet draws too much at a low clock.
    watts = np.minimum.accumulate([float(row["idle_power_w"]) for row in reversed(rows)])[::-1]

    def misfit(knee: int) -> float:
        return float(np.abs(np.interp(clocks, clocks[[0, knee, -1]], watts[[0, knee, -1]]) - watts).sum())

    chosen = sorted({0, min(range(len(rows)), key=misfit), len(rows) - 1})
    voltages = [
        float(rows[index]["supply_v"]) / float(rows[-1]["supply_v"])
        if rows[index].get("supply_v")
        else (watts[max(index, chosen[len(chosen) // 2])] / watts[-1]) ** VOLTAGE_BY_IDLE_POWER
        for index in chosen
    ]
    points = [
        {
            "clock": f"{clocks[index] / 1e6:g}MHz",
            "voltage": f"{100 * voltage:.3g}%",
            "idle": f"{100 * watts[index] / watts[-1]:.3g}%",
        }
        for index, voltage in zip(chosen, voltages, strict=True)
    ]
    return points, float(watts[-1])


def choose_passes(rows: list[Row]) -> list[Row]:
    """Some of the larger ones, which the host does not pace. The others check the fit."""
    large = [row for row in rows if int(row["batch"]) * int(row["sequence"]) >= 4096]
    return large[:: max(2, math.ceil(len(large) / MOST_PASSES_FITTED))]


def fit_power(gpu: Gpu, passes: list[Row], kernels: list[Measurement], idle: list[Row]) -> None:
    model = gpu.fields["power_model"] = gpu.inherited("power_model")
    if idle:
        model["clocks"], idle_w = fit_clocks(idle)
        gpu.fields["idle_power"] = f"{idle_w:.4g}W"
    if "clocks" not in model or "power_limit" not in gpu.fields:
        raise SystemExit(f"{gpu.path}: to fit its power needs a power_limit, and rows for it in power_idle.csv")
    constants = dict(POWER)
    constants |= POWER_IN_FP32 if any(row["precision"] == "fp32" for row in passes) else {}
    constants |= POWER_BY_CLOCK if len({row["clock_set_hz"] for row in passes}) > 1 else {}
    constants |= (
        POWER_AT_LIMIT if any(row["clock_mean_hz"] != row["clock_set_hz"] for row in passes) or not passes else {}
    )
    # A short kernel's reading is too low, since the sensor averages over more than its run.
    long = [one for one in kernels if one.time_s > UNTHROTTLED_S and not one.is_held_out]
    constants |= BURST if any(one.power_w is None for one in long) else {}

    def residuals() -> list[float]:
        platform = gpu.platform()
        with ThreadPoolExecutor(available_cores()) as pool:
            outcomes = pool.map(predict, [replace(forward_pass(row), platform=platform) for row in passes])
        ratios = []
        for row, outcome in zip(passes, outcomes, strict=True):
            if not isinstance(outcome, Prediction) or outcome.energy_j is None:
                raise SystemExit(str(outcome))
            ratios += [
                outcome.energy_j / outcome.step_s / float(row["gpu_power_w"]),
                outcome.step_s / float(row["forward_s"]),
            ]
        weight = min(1.0, len(ratios) / len(long)) ** 0.5 if ratios and long else 1
        for one, (time_s, watts) in zip(long, price(platform, long) if long else [], strict=True):
            ratios += [(time_s / one.time_s) ** weight] + (
                [(watts / one.power_w) ** weight] if one.power_w and watts else []
            )
        return [math.log(ratio) for ratio in ratios]

    fit(model, constants, residuals, PULL_TO_USUAL)


def held_out_errors(platform: str, measurements: list[Measurement]) -> dict[str, list[float]]:
    """By family, as shares."""
    rows = [one for one in measurements if one.is_held_out]
    errors = defaultdict(list)
    for one, ratio in zip(rows, time_ratios(platform, rows) if rows else [], strict=True):
        errors[one.family].append(abs(ratio - 1))
    return errors


def rows_of(folder: Path, name: str, gpu: str) -> list[Row]:
    return [row for row in read_table(folder / name) if row["gpu"] == gpu] if (folder / name).exists() else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder of CSV files")
    parser.add_argument("name", help="the GPU's name in their column gpu")
    parser.add_argument("file", type=Path, help="a platform file with a group called gpu, or a file of platforms/gpus")
    arguments = parser.parse_args()
    measurements = read_measurements(arguments.tables, arguments.name)
    passes = rows_of(arguments.tables, "energy_forward.csv", arguments.name)
    if not measurements:
        raise SystemExit(f"{arguments.tables}: no table of kernels has a row for {arguments.name!r}")
    with tempfile.TemporaryDirectory() as scratch:
        gpu = Gpu(arguments.file, Path(scratch))
        gpu.fields["kernel_models"] = {}
        fit_kernels(gpu, measurements, False)
        complete_attention(gpu)
        # The limit slows the long products, so power is fitted between two fits of those.
        products = [one for one in measurements if one.models.startswith(("power", "product"))]
        fit_kernels(gpu, [one for one in products if one.precision == "fp32"], True)
        if passes or any(one.power_w for one in products):
            long = [one for one in products if one.precision == "bf16"]
            fit_power(gpu, choose_passes(passes), long, rows_of(arguments.tables, "power_idle.csv", arguments.name))
        fit_kernels(gpu, products, True)
        gpu.save()
        errors = held_out_errors(gpu.platform(), measurements)
    rows = [[family, str(len(own)), f"{statistics.median(own):.1%}"] for family, own in errors.items()]
    print_table([["sizes left out", "rows", "median error"], *rows])


if __name__ == "__main__":
    main()
