#!/usr/bin/env python3
"""Sets predictions beside training steps and kernels that others measured on GPUs. Exits 1 if a target is missed."""

import argparse
import csv
import dataclasses
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from collective_rows import read_timings
from common import dagcast, measure, print_table
from kernel_rows import read_measurements, time_ratios
from training_rows import PRESETS, TABLES, Case, Prediction, Row, case_of, predict, predict_all, read_table

# In percent.
TARGETS = {
    "NeuSight": ("median", 7),
    "LLMQ, one H100": ("median", 5),
    "ResNet-50": ("median", 10),
    "forward passes": ("median", 10),
    "forward passes, energy": ("median", 12),
    "bf16 products": ("median", 5),
    "attention": ("median", 10),
    "memory-bound": ("median", 10),
    "vTrain, one node": ("mean", 6),
    "vTrain, 64 to 512 GPUs": ("mean", 10),
    "MPT": ("median", 6),
    "Playbook": ("median", 6),
    "Playbook, memory": ("median", 8),
    "LLMQ, H100s, sharded or offloaded": ("median", 6),
}
LEAST_SHARE_THAT_FITS = 0.95
# In this share of the groups of plans, the one that is predicted to be best is within that much of the measured best.
LEAST_SHARE_WELL_RANKED, NEAR_THE_BEST = 0.9, 1.05
CAMPAIGNS = {
    "train_neusight.csv": "NeuSight",
    "train_llmq.csv": "LLMQ",
    "train_resnet50.csv": "ResNet-50",
    "energy_forward.csv": "forward passes",
    "train_vtrain_single.csv": "vTrain, one node",
    "train_vtrain_multi.csv": "vTrain, 64 to 512 GPUs",
    "train_mpt.csv": "MPT",
    "train_playbook.csv": "Playbook",
}
# What the plans of one group have in common.
GROUP_COLUMNS = ("framework", "gpu", "gpus", "model", "sequence", "batch", "precision", "campaign")
BUSY_NODE = Case("dgx-h100", "llama3-8b:sharding=fsdp,batch=64")


@dataclass(frozen=True)
class Point:
    series: str
    label: str
    measured: float
    predicted: float | None  # None for a run that is predicted not to fit
    group: tuple[str, ...] = ()

    @property
    def error_percent(self) -> float:
        return 100 * ((self.predicted or 0) / self.measured - 1)


def predict_rows(rows: list[Row], runtime: str | None = None) -> list[Prediction | str]:
    cases = map(case_of, rows)
    return predict_all([case and dataclasses.replace(case, runtime=runtime or case.runtime) for case in cases])


def print_predictions(path: Path, runtime: str | None) -> None:
    try:
        outcomes = predict_rows(read_table(path), runtime)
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


def series_of(campaign: str, row: Row) -> str:
    is_alone = row.get("gpus", "1") == "1"
    if campaign == "LLMQ" and row["gpu"].startswith("RTX"):
        return "LLMQ, RTX 4090"
    if campaign == "LLMQ":
        return "LLMQ, one H100" if is_alone and row["offload"] == "none" else "LLMQ, H100s, sharded or offloaded"
    return "NeuSight, 4 GPUs" if campaign == "NeuSight" and not is_alone else campaign


def steps(folder: Path, runtime: str | None, most_rows: int) -> Iterator[Point]:
    for name, campaign in CAMPAIGNS.items():
        rows = [row for row in read_table(folder / name) if case_of(row)]
        rows = rows[:: -(-len(rows) // most_rows)]
        for row, outcome in zip(rows, predict_rows(rows, runtime), strict=True):
            columns = ("id", "gpu", "gpus", "model", "sequence", "batch", "precision", "timed", "clock_set_hz")
            label, series = " ".join(row[column] for column in columns if row.get(column)), series_of(campaign, row)
            measured_s = float(row.get("step_s") or row["forward_s"])
            if isinstance(outcome, str):
                if "out of memory" not in outcome:
                    raise SystemExit(f"{name}: {label}: {outcome}")
                yield Point(series, label, measured_s, None)
                continue
            group = tuple(row.get(column, "") for column in GROUP_COLUMNS) if row.get("gpus", "1") != "1" else ()
            yield Point(series, label, measured_s, outcome.step_s, group)
            if "energy_j" in row and outcome.energy_j is not None:
                yield Point(f"{series}, energy", label, float(row["energy_j"]), outcome.energy_j)
            if "rank0_memory_bytes" in row:
                yield Point(f"{series}, memory", label, float(row["rank0_memory_bytes"]), outcome.peak_bytes)


def collectives(folder: Path, most_rows: int) -> Iterator[Point]:
    timings = read_timings(folder)
    for one in timings[:: -(-len(timings) // most_rows)]:
        workload = f"allreduce:kind={one.kind},ranks={one.ranks},size={one.size_bytes}B"
        command = dagcast("run", PRESETS[one.gpu], workload, "eager", "--runtime=ideal", "--set=devices.gpu.count=8")
        series = "collectives, other campaigns" if one.is_held_out else "collectives, fitted"
        yield Point(series, f"{one.gpu} {workload}", one.time_s, measure(command).result()["makespan_s"])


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
            "LLMQ, one H100",
            "LLMQ, RTX 4090",
            "ResNet-50",
        ],
        "training steps on 2 to 512 GPUs (s)": [
            "vTrain, one node",
            "vTrain, 64 to 512 GPUs",
            "MPT",
            "Playbook",
            "LLMQ, H100s, sharded or offloaded",
        ],
        "energy of forward passes (J)": ["forward passes, energy"],
    }
    figure = Figure(figsize=(9, 8.6), layout="constrained")
    for axes, (title, names) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
        for name, marker in zip(names, "os^Dv", strict=False):
            measured, predicted = (
                [getattr(point, side) for point in series[name] if point.predicted]
                for side in ("measured", "predicted")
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


def error_rows(series: dict[str, list[Point]]) -> Iterator[tuple[list[str], bool]]:
    for name, points in series.items():
        errors = sorted(abs(point.error_percent) for point in points if point.predicted)
        figures = {"median": statistics.median(errors), "mean": statistics.mean(errors)}
        kind, target = TARGETS.get(name, ("median", None))
        count = str(len(points)) if len(errors) == len(points) else f"{len(errors)} of {len(points)}"
        cells = [name, count, *(f"{error:.1f}%" for error in figures.values()), f"{errors[len(errors) * 9 // 10]:.0f}%"]
        yield [*cells, "" if target is None else f"{kind} {target}%"], target is None or figures[kind] <= target


def check_rows(runs: list[Point], folder: Path) -> Iterator[tuple[list[str], bool]]:
    fitting = sum(point.predicted is not None for point in runs)
    yield (
        ["runs that are predicted to fit", f"{fitting} of {len(runs)}", f"{LEAST_SHARE_THAT_FITS:.0%}"],
        fitting >= LEAST_SHARE_THAT_FITS * len(runs),
    )

    by_group = defaultdict(list)
    for point in runs:
        by_group[point.group].append(point)
    groups = [plans for group, plans in by_group.items() if group and len(plans) > 1]
    near = sum(
        min(plans, key=lambda plan: plan.predicted or 0).measured
        <= NEAR_THE_BEST * min(plan.measured for plan in plans)
        for plans in groups
    )
    yield (
        [
            "groups whose first-ranked plan is within 5% of the best",
            f"{near} of {len(groups)}",
            f"{LEAST_SHARE_WELL_RANKED:.0%}",
        ],
        near >= LEAST_SHARE_WELL_RANKED * len(groups),
    )

    powers_w = [float(row["node_ac_power_w"]) for row in read_table(folder / "power_node_h100.csv")]
    busy = predict(BUSY_NODE)
    if isinstance(busy, str) or busy.mean_power_w is None:
        raise SystemExit(f"{BUSY_NODE.workload}: {busy}")
    limits = f"{min(powers_w) / 1e3:.1f} to {max(powers_w) / 1e3:.1f} kW"
    yield (
        ["a busy node of 8 H100s", f"{busy.mean_power_w / 1e3:.2f} kW", limits],
        min(powers_w) <= busy.mean_power_w <= max(powers_w),
    )


def print_verdicts(heading: list[str], verdicts: list[tuple[list[str], bool]]) -> bool:
    print_table([heading] + [[*cells[:-1], cells[-1] + ("" if is_met else ", MISSED")] for cells, is_met in verdicts])
    return all(is_met for _, is_met in verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--predict", type=Path, metavar="TABLE.csv", help="only print a prediction for each row, as CSV"
    )
    parser.add_argument("--tables", type=Path, default=TABLES, metavar="DIR", help="the folder of the measurements")
    parser.add_argument("--runtime", help="for every row, in place of its framework's")
    parser.add_argument(
        "--rows", type=int, default=sys.maxsize, metavar="N", help="at most so many of each table, evenly spaced"
    )
    parser.add_argument("--runs", action="store_true", help="also list every row")
    parser.add_argument(
        "--figure", type=Path, metavar="FILE.png", help="draw predicted against measured, with matplotlib"
    )
    arguments = parser.parse_args()
    if arguments.predict:
        print_predictions(arguments.predict, arguments.runtime)
        return 0
    if not arguments.tables.is_dir():
        raise SystemExit(f"{arguments.tables}: no such folder; name that of the measurements with --tables")

    runs = list(steps(arguments.tables, arguments.runtime, arguments.rows))
    series: dict[str, list[Point]] = defaultdict(list)
    for point in (*held_out_kernels(arguments.tables), *collectives(arguments.tables, arguments.rows), *runs):
        series[point.series].append(point)
    for name, points in series.items() if arguments.runs else ():
        print_table(
            [[name, "measured", "predicted", "error"]]
            + [
                [
                    p.label,
                    f"{p.measured:.4g}",
                    *([f"{p.predicted:.4g}", f"{p.error_percent:+.1f}%"] if p.predicted else ["does not fit", ""]),
                ]
                for p in points
            ]
        )
    is_met = print_verdicts(
        ["", "rows", "median error", "mean error", "nine in ten within", "target"], list(error_rows(series))
    )
    timed = [point for point in runs if not point.series.endswith((", energy", ", memory"))]
    is_met &= print_verdicts(["", "result", "target"], list(check_rows(timed, arguments.tables)))
    if arguments.figure:
        draw(series, arguments.figure)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
