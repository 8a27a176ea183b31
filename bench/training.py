#!/usr/bin/env python3
"""Sets predictions beside training steps and kernels that others measured on GPUs. Exits 1 if a target is missed."""

import argparse
import csv
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import available_cores, print_table
from kernel_rows import read_measurements, time_ratios
from training_rows import PRESETS, TABLES, Prediction, Row, case_of, predict, read_table

# Medians, in percent.
TARGETS = {
    "NeuSight": 7,
    "LLMQ, H100": 5,
    "ResNet-50": 10,
    "forward passes": 10,
    "forward passes, energy": 12,
    "bf16 products": 5,
    "attention": 10,
    "memory-bound": 10,
}
CAMPAIGNS = {
    "train_neusight.csv": "NeuSight",
    "train_llmq.csv": "LLMQ",
    "train_resnet50.csv": "ResNet-50",
    "energy_forward.csv": "forward passes",
}


@dataclass(frozen=True)
class Point:
    series: str
    label: str
    measured: float
    predicted: float

    @property
    def error_percent(self) -> float:
        return 100 * (self.predicted / self.measured - 1)


def predict_rows(rows: list[Row]) -> list[Prediction | str]:
    def one(row: Row) -> Prediction | str:
        case = case_of(row)
        return predict(case) if case else "it is on several GPUs or an unknown one, or it offloads"

    with ThreadPoolExecutor(available_cores()) as pool:
        return list(pool.map(one, rows))


def print_predictions(path: Path) -> None:
    try:
        outcomes = predict_rows(read_table(path))
    except KeyError as column:
        raise SystemExit(f"{path}: it has no column {column}") from column
    except (OSError, ValueError) as error:
        raise SystemExit(f"{path}: {error}") from error
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["step_s", "peak_bytes", "energy_j"])
    for number, outcome in enumerate(outcomes, 1):
        if isinstance(outcome, str):
            print(f"row {number}: {outcome}", file=sys.stderr)
        writer.writerow(
            ["", "", ""] if isinstance(outcome, str) else [outcome.step_s, outcome.peak_bytes, outcome.energy_j]
        )


def steps(folder: Path) -> Iterator[Point]:
    for name, campaign in CAMPAIGNS.items():
        rows = [row for row in read_table(folder / name) if case_of(row)]
        for row, outcome in zip(rows, predict_rows(rows), strict=True):
            label = " ".join(
                row.get(column, "")
                for column in ("gpu", "model", "sequence", "batch", "precision", "timed", "clock_set_hz")
            )
            if isinstance(outcome, str):
                raise SystemExit(f"{name}: {label}: {outcome}")
            series = (
                f"{campaign}, {row['gpu'].partition('-SXM')[0].replace('-', ' ')}" if campaign == "LLMQ" else campaign
            )
            yield Point(series, label, float(row.get("step_s") or row["forward_s"]), outcome.step_s)
            if "energy_j" in row and outcome.energy_j is not None:
                yield Point(f"{series}, energy", label, float(row["energy_j"]), outcome.energy_j)


def held_out_kernels(folder: Path) -> Iterator[Point]:
    for gpu, preset in PRESETS.items():
        rows = [one for one in read_measurements(folder, gpu) if one.is_held_out]
        for one, ratio in zip(rows, time_ratios(preset, rows) if rows else [], strict=True):
            yield Point(one.family, f"{gpu} {'+'.join(one.kernels)} {one.shape}", one.time_s, ratio * one.time_s)


def draw(series: dict[str, list[Point]], path: Path) -> None:
    from matplotlib.figure import Figure

    panels = {
        "kernels of sizes left out of the fit (s)": [
            "bf16 products",
            "fp32 products",
            "fp8 products",
            "attention",
            "memory-bound",
        ],
        "training steps and forward passes (s)": [
            "forward passes",
            "NeuSight",
            "LLMQ, H100",
            "LLMQ, RTX 4090",
            "ResNet-50",
        ],
        "energy of forward passes (J)": ["forward passes, energy"],
    }
    figure = Figure(figsize=(12, 4.3), layout="constrained")
    for axes, (title, names) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for name, marker in zip(names, "os^Dv", strict=False):
            measured, predicted = (
                [getattr(point, side) for point in series[name]] for side in ("measured", "predicted")
            )
            axes.scatter(
                measured,
                predicted,
                s=5 if len(measured) > 200 else 22,
                marker=marker,
                alpha=0.7,
                linewidths=0,
                label=name,
            )
        axes.set(xscale="log", yscale="log", xlabel="measured", ylabel="predicted", title=title)
        ends = axes.get_xlim()
        axes.plot(ends, ends, color="black", linewidth=0.6)
        axes.set(xlim=ends, ylim=ends)
        axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--predict", type=Path, metavar="TABLE.csv", help="only print a prediction for each row, as CSV"
    )
    parser.add_argument("--tables", type=Path, default=TABLES, metavar="DIR", help="the folder of the measurements")
    parser.add_argument("--runs", action="store_true", help="also list every row")
    parser.add_argument(
        "--figure", type=Path, metavar="FILE.png", help="draw predicted against measured, with matplotlib"
    )
    arguments = parser.parse_args()
    if arguments.predict:
        print_predictions(arguments.predict)
        return 0
    if not arguments.tables.is_dir():
        raise SystemExit(f"{arguments.tables}: no such folder; name that of the measurements with --tables")

    series: dict[str, list[Point]] = defaultdict(list)
    for point in (*held_out_kernels(arguments.tables), *steps(arguments.tables)):
        series[point.series].append(point)
    table, is_met = [["", "rows", "median error", "nine in ten within", "target"]], True
    for name, points in series.items():
        if arguments.runs:
            print_table(
                [[name, "measured", "predicted", "error"]]
                + [[p.label, f"{p.measured:.4g}", f"{p.predicted:.4g}", f"{p.error_percent:+.1f}%"] for p in points]
            )
        errors = sorted(abs(point.error_percent) for point in points)
        median, target = statistics.median(errors), TARGETS.get(name)
        is_met &= target is None or median <= target
        verdict = "" if target is None else f"{target}%{'' if median <= target else ', MISSED'}"
        table.append([name, str(len(points)), f"{median:.1f}%", f"{errors[len(errors) * 9 // 10]:.0f}%", verdict])
    print_table(table)
    if arguments.figure:
        draw(series, arguments.figure)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
