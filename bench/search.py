#!/usr/bin/env python3
"""Sets `dagcast search` beside an exhaustive study of the same space. Exits 1 if a target is missed."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import yaml
from common import BIN, print_table

Fields = dict[str, Any]
Row = dict[str, str]

EXAMPLES = Path(__file__).resolve().parents[1] / "examples" / "searches"
MOST_EXCESS, MOST_SHARE_OF_RUNS = 0.01, 0.2
# Beside the examples: rough spaces, in which schedulers thrash, and so one seed tells little.
SPACES: dict[str, Fields] = {
    "scheduler-options": {
        "platforms": ["mirage"],
        "workloads": ["cholesky:tiles=14"],
        "schedulers": ["dmda", "dmdar", "dmdas"],
        "vary": {"scheduler.beta": "0 to 5 by 0.25", "devices.cpu.count": "0 to 9 by 1"},
        "set": {"devices.gpu.memory": "96MiB"},
        "search": {"minimize": "time"},
    },
    "smallest-machine": {
        "platforms": ["gemini"],
        "workloads": ["gemm2d:blocks=30"],
        "schedulers": ["eager", "dmdar", "darts"],
        "vary": {"devices.gpu.count": "1 to 4 by 1", "devices.gpu.memory": "48MiB to 800MiB by 16MiB"},
        "set": {"devices.cpu.count": 0},
        "search": {"minimize": "devices.gpu.memory", "limits": ["time <= 300ms"]},
    },
}
COLUMNS = {"time": ("training.step_s", "makespan_s"), "energy": ("training.step_energy_j", "energy_j")}


def execute(command: str, fields: Fields, folder: Path) -> float:
    """Returns the seconds that it took. Points that do not fit give a study status 3."""
    folder.mkdir()
    (folder / "study.json").write_text(json.dumps(fields))
    start = time.perf_counter()
    process = subprocess.run(
        [BIN / "dagcast", command, folder / "study.json", "--out", folder], capture_output=True, text=True
    )
    if process.returncode not in (0, 3):
        raise SystemExit(process.stdout + process.stderr)
    return time.perf_counter() - start


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def value(row: Row, name: str) -> float:
    return float(next(row[column] for column in COLUMNS.get(name, (name,)) if row[column]))


def bounds_of(rows: list[Row], limits: list[str]) -> dict[str, float]:
    """It knows the two forms that the spaces use."""
    bounds = {}
    for name, bound in (limit.split(" <= ") for limit in limits):
        if bound.startswith("best + "):
            bounds[name] = min(value(row, name) for row in rows) * (1 + float(bound[7:-1]) / 100)
        else:
            bounds[name] = float(bound.removesuffix("ms")) / 1000
    return bounds


def found_point(folder: Path, objective: str) -> Row:
    finalists = [row for row in read_rows(folder / "points.csv") if row["status"] == "confirmed"]
    column = {"time": "time_s", "energy": "energy_j"}.get(objective, objective)
    allowed = [row for row in finalists if row["is_within_limits"] == "true"]
    return min(allowed, key=lambda row: (float(row[column]), float(row["time_s"])))


def judge(name: str, fields: Fields, seeds: int, scratch: Path) -> tuple[list[str], bool]:
    """A point's excess is its largest over the study's best objective and over the limits, by the study's figures."""
    # The first search's fresh seeds start at 2.
    study_s = execute("study", fields | {"seed": 2}, scratch / name)
    everything = read_rows(scratch / name / "summary.csv")
    finished = [row for row in everything if row["makespan_s"]]
    objective = fields["search"]["minimize"]
    bounds = bounds_of(finished, fields["search"].get("limits", []))
    allowed = [row for row in finished if all(value(row, figure) <= most for figure, most in bounds.items())]
    bounds[objective] = min(value(row, objective) for row in allowed)
    excesses, shares, times_s = [], [], []
    for seed in range(1, seeds + 1):
        out = scratch / f"{name}-{seed}"
        times_s.append(execute("search", fields | {"seed": seed}, out))
        found = found_point(out, objective)
        same = next(row for row in finished if all(row[key] == found[key] for key in ["scheduler", *fields["vary"]]))
        excesses.append(max(value(same, figure) / most - 1 for figure, most in bounds.items()))
        shares.append(json.loads((out / "search.json").read_text())["runs"] / len(everything) / fields["runs"])
    cells = [f"{excesses[0]:.2%}", f"{shares[0]:.1%}", f"{times_s[0] / study_s:.1%}"]
    cells += [
        f"{sum(excess <= MOST_EXCESS for excess in excesses)} of {seeds}",
        f"{max(excesses):.2%}",
        f"{max(shares):.1%}",
    ]
    is_met = excesses[0] <= MOST_EXCESS and shares[0] <= MOST_SHARE_OF_RUNS
    return [name, str(len(everything)), str(fields["runs"]), *cells], is_met


def main() -> int:
    examples = {path.stem: yaml.safe_load(path.read_text()) for path in sorted(EXAMPLES.glob("*.yaml"))}
    spaces = {name: fields | {"runs": 1, "noise": "none"} for name, fields in examples.items()}
    spaces |= {name: fields | {"format": 1, "runs": 10} for name, fields in SPACES.items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spaces", nargs="+", choices=list(spaces), default=list(spaces))
    parser.add_argument("--seeds", type=int, default=10, help="searches of each space, from seeds 1, 2 and so on")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = [judge(name, spaces[name], arguments.seeds, Path(scratch)) for name in arguments.spaces]
    heading = [
        "space",
        "points",
        "seeds each",
        "above the best",
        "of the runs",
        "of the time",
        "seeds within 1%",
        "worst",
        "most runs",
    ]
    print_table([heading, *(cells for cells, _ in verdicts)])
    return 0 if all(is_met for _, is_met in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
