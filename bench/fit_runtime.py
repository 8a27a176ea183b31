#!/usr/bin/env python3
"""Fits a framework's few constants to its measured steps, or gives its error with each model left out."""

import argparse
import dataclasses
import json
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from common import print_table
from numpy.typing import NDArray
from training_rows import TABLES, Row, case_of, predict_all, read_table

Vector = NDArray[np.float64]

RUNTIME_FILES = Path(__file__).resolve().parents[1] / "platforms" / "runtimes"
# A fit sees about this many rows of each table, evenly spaced.
SAMPLE_ROWS = 150
# In the logarithm of a constant: the step of a derivative, and the longest of a round.
NUDGE, LONGEST_STEP = 0.08, 0.6
# Errors below this count by their squares, and larger ones by their size.
SMALL_ERROR = 0.02
# It holds a constant that the rows say little about where it is.
STIFFNESS = 2e-3


@dataclass(frozen=True)
class Framework:
    tables: tuple[str, ...]
    constants: tuple[str, ...]  # times, or factors


FRAMEWORKS = {
    "megatron-deepspeed": Framework(
        ("train_vtrain_single.csv", "train_vtrain_multi.csv"),
        (
            "operator_overhead",
            "collective_overhead",
            "microbatch_overhead",
            "kernel_slowdowns.memory_bound",
            "kernel_slowdowns.adam_update",
        ),
    ),
    "composer": Framework(
        ("train_mpt.csv",),
        (
            "kernel_slowdowns.triton",
            "kernel_slowdowns.concat",
            "kernel_slowdowns.products",
            "kernel_slowdowns.memory_bound",
        ),
    ),
    "nanotron": Framework(
        ("train_playbook.csv",),
        ("operator_overhead", "kernel_slowdowns.products", "kernel_slowdowns.fused_attention"),
    ),
}


def stated_value(settings: dict[str, object], constant: str) -> float:
    block, _, key = constant.rpartition(".")
    inner = settings[block] if block else settings
    assert isinstance(inner, dict)
    return float(str(inner[key]).removesuffix("us"))


class Fit:
    def __init__(self, runtime: str, folder: Path, file: Path | None) -> None:
        self.constants = FRAMEWORKS[runtime].constants
        self.settings = yaml.safe_load((file or RUNTIME_FILES / f"{runtime}.yaml").read_text())
        self.tables = {name: read_table(folder / name) for name in FRAMEWORKS[runtime].tables}
        self.rows = [row for rows in self.tables.values() for row in rows[:: max(1, len(rows) // SAMPLE_ROWS)]]
        self.weights = np.full(len(self.rows), 1 / len(self.rows))
        self.logs = np.log([stated_value(self.settings, constant) for constant in self.constants])

    def spell(self, logs: Vector) -> dict[str, str]:
        values = zip(self.constants, np.exp(logs), strict=True)
        return {name: f"{value:.3g}us" if name.endswith("overhead") else f"{value:.3g}" for name, value in values}

    def errors(self, rows: list[Row], logs: Vector) -> Vector:
        """Of the logarithms of the times. A row that does not fit its GPUs has none."""
        settings = json.loads(json.dumps(self.settings))
        for name, text in self.spell(logs).items():
            block, _, key = name.rpartition(".")
            (settings[block] if block else settings)[key] = text
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
            file.write(json.dumps(settings))
            file.flush()
            cases = [case and dataclasses.replace(case, runtime=file.name) for case in map(case_of, rows)]
            outcomes = predict_all(cases)
        for failure in outcomes:
            if isinstance(failure, str) and "out of memory" not in failure:
                raise SystemExit(failure)
        times_s = [np.nan if isinstance(one, str) else one.step_s for one in outcomes]
        return np.log([time_s / float(row["step_s"]) for time_s, row in zip(times_s, rows, strict=True)])

    def linearise(self) -> tuple[Vector, Vector]:
        errors = self.errors(self.rows, self.logs)
        nudged = [self.errors(self.rows, self.logs + NUDGE * unit) for unit in np.eye(len(self.logs))]
        return np.nan_to_num(errors), np.nan_to_num((np.array(nudged) - errors).T / NUDGE)

    def best_step(self, errors: Vector, slopes: Vector, weights: Vector) -> Vector:
        """The least absolute errors of the linear model, by reweighted least squares."""
        step = np.zeros(len(self.logs))
        for _ in range(50):
            weighted = slopes.T * weights / np.maximum(SMALL_ERROR, np.abs(errors + slopes @ step))
            step = -np.linalg.solve(weighted @ slopes + STIFFNESS * np.eye(len(step)), weighted @ errors)
        return step * min(1, LONGEST_STEP / float(np.abs(step).max()))

    def improve(self) -> None:
        self.logs = self.logs + self.best_step(*self.linearise(), self.weights)

    def errors_left_out(self) -> dict[str, list[float]]:
        """Each model's rows, with the constants fitted again to the linear model of the others'."""
        errors, slopes = self.linearise()
        left_out: dict[str, list[float]] = {name: [] for name in self.tables}
        for name, rows in self.tables.items():
            for model in sorted({row["model"] for row in rows}):
                others = self.weights * [row["model"] != model for row in self.rows]
                own = self.errors(
                    [row for row in rows if row["model"] == model], self.logs + self.best_step(errors, slopes, others)
                )
                left_out[name] += [100 * abs(float(np.expm1(error))) for error in own if not np.isnan(error)]
        return left_out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime", choices=FRAMEWORKS)
    parser.add_argument("--file", type=Path, help="a runtime file to start from, in place of the built-in one")
    parser.add_argument("--rounds", type=int, default=0, help="of fitting; without any, it only leaves models out")
    parser.add_argument("--tables", type=Path, default=TABLES, metavar="DIR", help="the folder of the measurements")
    arguments = parser.parse_args()
    fit = Fit(arguments.runtime, arguments.tables, arguments.file)
    for _ in range(arguments.rounds):
        fit.improve()
        print(json.dumps(fit.spell(fit.logs)), flush=True)
    if arguments.rounds == 0:
        print_table(
            [["each model left out", "rows", "median error", "mean error"]]
            + [
                [name, str(len(errors)), f"{statistics.median(errors):.1f}%", f"{statistics.mean(errors):.1f}%"]
                for name, errors in fit.errors_left_out().items()
            ]
        )


if __name__ == "__main__":
    main()
