#!/usr/bin/env python3
"""Checks the expected errors that results state, on the runs that were left out of them. Exits 1 if they miss.

With --write it derives them again, and the errors by which --robust moves kernels and links. Build after that.
"""

import argparse
import json
import math
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from campaign_rows import Run, all_runs
from common import BIN, available_cores, print_table
from kernel_rows import read_measurements, time_ratios
from training import collectives
from training_rows import PRESETS, TABLES

Result = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
HEADING = "// Written by bench/errors.py --write.\n"
MOST_ERRORS = 40
LEAST_COVERED, MOST_COVERED = 0.8, 0.97
FAMILIES = {
    "products": "products",
    "convolutions": "convolutions",
    "attention": "fused_attention",
    "memory-bound": "memory_bound",
}
# A collective of this size takes the time of its bytes, and not of its latency.
LARGE_BYTES = 1 << 24


def simulate(run: Run) -> Result | None:
    """Nothing for a run that is predicted not to fit."""
    process = subprocess.run([BIN / "dagcast", "run", *run.words, "--json"], capture_output=True, text=True)
    if process.returncode != 0 and "out of memory" not in process.stderr:
        raise SystemExit(f"{' '.join(run.words)}: {process.stderr}")
    return json.loads(process.stdout) if process.returncode == 0 else None


def simulate_all(runs: list[Run]) -> list[tuple[Run, Result]]:
    with ThreadPoolExecutor(available_cores()) as pool:
        return [(run, result) for run, result in zip(runs, pool.map(simulate, runs), strict=True) if result]


def time_s(result: Result) -> float:
    return float(result["training"]["step_s"] if result["training"] else result["makespan_s"])


def error_of(run: Run, result: Result) -> float:
    return run.measured_s / time_s(result) - 1


def gpus_of(result: Result) -> list[Result]:
    return [worker for worker in result["workers"] if worker["kind"] == "gpu" and worker["tasks"] > 0]


def idle_share(result: Result) -> float:
    gpus = gpus_of(result)
    return float(1 - sum(gpu["executing_s"] for gpu in gpus) / len(gpus) / result["makespan_s"])


def kind_of(run: Run, result: Result) -> tuple[str, ...]:
    machine = "one GPU" if len(gpus_of(result)) == 1 else "several nodes" if result["network_bytes"] else "one node"
    is_measured = result["cost_share"]["measured"] + result["cost_share"]["interpolated"] >= 0.5
    preset = "" if is_measured else result["platform"]
    workload, _, options = result["workload"].partition(":")
    workload += " in fp8" * ("precision=fp8" in options) + " with offload" * ("offload=" in options)
    return run.campaign, workload, result["runtime"], machine, preset


def braces(items: list[str]) -> str:
    return "{" + ", ".join(items) + "}"


def span(values: list[float]) -> str:
    return braces([str(round(min(values))), str(round(max(values)))])


def campaign_line(kind: tuple[str, ...], runs: list[tuple[Run, Result]]) -> str:
    """In the order of the fields of Campaign, in sim/results/expected_error.cpp."""
    results = [result for _, result in runs]
    errors = sorted(error_of(*pair) for pair in runs)
    if len(errors) > MOST_ERRORS:
        errors = np.quantile(errors, (np.arange(MOST_ERRORS) + 0.5) / MOST_ERRORS).tolist()
    fields = [
        *map(json.dumps, kind[:3]),
        braces(sorted({json.dumps(result["scheduler"].partition(":")[0]) for result in results})),
        json.dumps(kind[3]),
        span([len(gpus_of(result)) for result in results]),
        span([1e6 * time_s(result) for result in results]),
        json.dumps(kind[4]),
        f"{max(map(idle_share, results)):.2f}",
        json.dumps(any("power_cap" in change for result in results for change in result["overrides"])),
        str(len(runs)),
        "\n " + braces([str(round(1000 * error)) for error in errors]),
    ]
    return braces(fields).replace(" \n", "\n") + ",\n"


def nine_in_ten(ratios: list[float]) -> str:
    """The factor, either way, within which they lie."""
    return f"{math.exp(np.quantile(np.abs(np.log(ratios)), 0.9)):.2f}"


def kernel_ratios(folder: Path) -> dict[str, list[float]]:
    ratios: dict[str, list[float]] = defaultdict(list)
    for gpu, preset in PRESETS.items():
        rows = read_measurements(folder, gpu)
        earlier_s: dict[tuple[object, ...], float] = {}
        for one in rows:
            call = (one.kernels, one.precision, one.shape)
            # Of the kernels that were timed twice, attention differs most.
            if one.family == "attention" and call in earlier_s:
                ratios["measured"].append(one.time_s / earlier_s[call])
            earlier_s[call] = one.time_s
        rows = [one for one in rows if one.is_held_out]
        for source, settings in (("interpolated", ()), ("estimated", ("devices.gpu.kernel_models=null",))):
            for one, ratio in zip(rows, time_ratios(preset, rows, settings) if rows else [], strict=True):
                ratios[f"{source} {FAMILIES[one.family.split()[-1]]}"].append(ratio)
    return ratios


def link_ratios(folder: Path, runs: list[tuple[Run, Result]]) -> dict[str, list[float]]:
    points = [point for point in collectives(folder, sys.maxsize) if point.series.endswith("other campaigns")]
    large = [point for point in points if int(point.label.rpartition("=")[2][:-1]) >= LARGE_BYTES]
    # gemini's links were measured apart from these runs, which mostly wait for them.
    waiting = [pair for pair in runs if pair[1]["platform"] == "gemini" and idle_share(pair[1]) > 0.5]
    return {
        "nominal links": [(point.predicted or 0) / point.measured for point in large],
        "measured links": [1 + error_of(run, result) for run, result in waiting if len(gpus_of(result)) == 1],
    }


def write_tables(folder: Path) -> None:
    runs = simulate_all([run for run in all_runs(folder) if not run.is_left_out])
    campaigns = defaultdict(list)
    for pair in runs:
        # A run on a GPU that no preset has is near no run.
        if not any(change.startswith("devices.gpu=") for change in pair[1]["overrides"]):
            campaigns[kind_of(*pair)].append(pair)
    (ROOT / "sim/results/campaigns.inc").write_text(HEADING + "".join(campaign_line(*one) for one in campaigns.items()))
    ratios = sorted((kernel_ratios(folder) | link_ratios(folder, runs)).items())
    lines = [f"{braces([json.dumps(name), nine_in_ten(own)])},  // {len(own)} rows\n" for name, own in ratios]
    (ROOT / "study/findings/class_errors.inc").write_text(HEADING + "".join(lines))


def check_coverage(folder: Path, most_rows: int) -> bool:
    left_out = defaultdict(list)
    for run in all_runs(folder):
        if run.is_left_out:
            left_out[run.campaign, run.words[run.words.index("--runtime") + 1]].append(run)
    rows = [["campaign, runtime", "runs left out", "with a range", "within it", "share"]]
    everything: list[bool] = []
    for name, runs in left_out.items():
        pairs = simulate_all(runs[:: -(-len(runs) // most_rows)])
        ranges = [(result["expected_error"], error_of(run, result)) for run, result in pairs]
        within = [ends["low"] <= error <= ends["high"] for ends, error in ranges if ends["low"] is not None]
        share = f"{np.mean(within):.0%}" if within else ""
        rows.append([", ".join(name), str(len(pairs)), str(len(within)), str(sum(within)), share])
        everything += within
    total = sum(int(row[1]) for row in rows[1:])
    print_table([*rows, ["all", str(total), str(len(everything)), str(sum(everything)), f"{np.mean(everything):.1%}"]])
    return bool(LEAST_COVERED <= np.mean(everything) <= MOST_COVERED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=TABLES, metavar="DIR", help="the folder of the measurements")
    parser.add_argument("--write", action="store_true", help="derive the tables that the program includes")
    parser.add_argument(
        "--rows", type=int, default=sys.maxsize, metavar="N", help="check at most so many of each campaign"
    )
    arguments = parser.parse_args()
    if not arguments.tables.is_dir():
        raise SystemExit(f"{arguments.tables}: no such folder; name that of the measurements with --tables")
    if arguments.write:
        write_tables(arguments.tables)
        return 0
    return 0 if check_coverage(arguments.tables, arguments.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
