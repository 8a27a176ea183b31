"""Running and timing the built programs."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BIN = Path(os.environ.get("DAGCAST_BIN", Path(__file__).resolve().parent.parent / "build" / "bin"))


@dataclass(frozen=True)
class Timing:
    wall_s: float
    peak_bytes: int
    output: str

    def result(self) -> Any:
        return json.loads(self.output)


def measure(command: list[str], environment: dict[str, str] | None = None, status: int = 0) -> Timing:
    """Times a whole process, from its start to its exit."""
    if not Path(command[0]).exists():
        raise SystemExit(f"{command[0]} is missing: run scripts/test first")
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment) as process,
    ):
        assert process.stdout is not None
        output = process.stdout.read()
        _, outcome, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(outcome)
        if process.returncode != status:
            log.seek(0)
            raise SystemExit(f"exit status {process.returncode} from: {' '.join(command)}\n{log.read()}")
    return Timing(wall_s, usage.ru_maxrss * 1024, output)


def available_cores() -> int:
    return len(os.sched_getaffinity(0))


def dagcast(command: str, platform: str, workload: str, scheduler: str, *more: str) -> list[str]:
    choice = ["--platform", platform, "--workload", workload, "--scheduler", scheduler]
    return [str(BIN / "dagcast"), command, *choice, "--json", *more]


def print_table(rows: list[list[str]]) -> None:
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    for row in rows:
        cells = [cell.rjust(width) for cell, width in zip(row, widths, strict=True)]
        print("   ".join([row[0].ljust(widths[0]), *cells[1:]]))
    print(flush=True)
