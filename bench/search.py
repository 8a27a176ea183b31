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
# Beside the examples: rough spaces, in which schedulers thrash.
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


def within_limits(rows: list[Row], limits: list[str]) -> list[Row]:
    """It knows the two forms that the spaces use."""
    for limit in limits:
        name, bound = limit.split(" <= ")
        if bound.startswith("best + "):
            most = min(value(row, name) for row in rows) * (1 + float(bound[7:-1]) / 100)
        else:
            most = float(bound.removesuffix("ms")) / 1000
        rows = [row for row in rows if value(row, name) <= most]
    return rows


def judge(name: str, fields: Fields, seeds: int, runs: int, scratch: Path) -> tuple[list[str], bool]:
    fields = {"format": 1, **fields, "runs": runs, "noise": "measured" if runs > 1 else "none"}
    study_s = execute("study", fields | {"seed": 2}, scratch / name)
    everything = read_rows(scratch / name / "summary.csv")
    objective = fields["search"]["minimize"]
    allowed = within_limits([row for row in everything if row["makespan_s"]], fields["search"].get("limits", []))
    least = min(value(row, objective) for row in allowed)
    identity = ["scheduler", *fields["vary"]]
    excesses, shares, times_s = [], [], []
    for seed in range(1, seeds + 1):
        out = scratch / f"{name}-{seed}"
        times_s.append(execute("search", fields | {"seed": seed}, out))
        points = read_rows(out / "points.csv")
        column = {"time": "time_s", "energy": "energy_j"}.get(objective, objective)
        finalists = [row for row in points if (row["status"], row["is_within_limits"]) == ("confirmed", "true")]
        found = min(finalists, key=lambda row: (float(row[column]), float(row["time_s"])))
        same = [row for row in allowed if all(row[key] == found[key] for key in identity)]
        excesses.append(value(same[0], objective) / least - 1 if same else float("inf"))
        shares.append(json.loads((out / "search.json").read_text())["runs"] / len(everything) / runs)
    near = sum(excess <= MOST_EXCESS for excess in excesses)
    cells = [
        f"{excesses[0]:.2%}",
        f"{shares[0]:.1%}",
        f"{times_s[0] / study_s:.1%}",
        f"{near} of {seeds}",
        f"{max(excesses):.2%}",
        f"{max(shares):.1%}",
    ]
    return [name, str(len(everything)), *cells], excesses[0] <= MOST_EXCESS and shares[0] <= MOST_SHARE_OF_RUNS


def main() -> int:
    spaces = {path.stem: yaml.safe_load(path.read_text()) for path in sorted(EXAMPLES.glob("*.yaml"))} | SPACES
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spaces", nargs="+", choices=list(spaces), default=list(spaces))
    parser.add_argument("--seeds", type=int, default=10, help="searches of each space, from seeds 1, 2 and so on")
    parser.add_argument("--runs", type=int, default=1, help="seeds for each point; more than 1 adds noise")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        verdicts = [
            judge(name, spaces[name], arguments.seeds, arguments.runs, Path(scratch)) for name in arguments.spaces
        ]
    heading = [
        "space",
        "points",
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
