#!/usr/bin/env python3
"""Fits a GPU's `collectives` to published NCCL timings through the importer of nccl-tests, and prints them as YAML."""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import yaml
from collective_rows import Timing, read_timings
from common import BIN
from training_rows import PRESETS, TABLES


def as_nccl_tests_prints_it(kind: str, ranks: int, timings: list[Timing]) -> str:
    lines = [f"# Collective test starting: {kind}_perf", "# nThread 1 nGpus 1"]
    lines += [f"#  Rank {rank} on node" for rank in range(ranks)]
    lines += ["# size count type time algbw busbw"]
    lines += [f"{one.size_bytes} {one.size_bytes} int8 {one.time_s * 1e6} 1 1" for one in timings]
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpu", choices=PRESETS, help="as the tables name it")
    parser.add_argument("--tables", type=Path, default=TABLES, metavar="DIR", help="the folder of the measurements")
    arguments = parser.parse_args()
    runs = defaultdict(list)
    for one in read_timings(arguments.tables):
        if one.gpu == arguments.gpu and not one.is_held_out:
            runs[one.kind, one.ranks].append(one)
    with tempfile.TemporaryDirectory() as folder:
        log, platform = Path(folder, "nccl.txt"), Path(folder, "platform.yaml")
        log.write_text("".join(as_nccl_tests_prints_it(*subject, timings) for subject, timings in runs.items()))
        command = [str(BIN / "dagcast"), "import", f"{log}:platform={PRESETS[arguments.gpu]}", "--out", str(platform)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        curves = yaml.safe_load(platform.read_text())["devices"]["gpu"]["collectives"]
    print("  collectives:")
    for curve in curves:
        latency_us, efficiency, ramp_bytes = (
            float(curve[key].rstrip("us%B")) for key in ("latency", "efficiency", "ramp")
        )
        figures = f"latency: {latency_us:.3g}us, efficiency: {efficiency:.3g}%, ramp: {ramp_bytes / 1024:.0f}KiB"
        print(f"    - {{kind: {curve['kind']}, ranks: {curve['ranks']}, {figures}}}")


if __name__ == "__main__":
    main()
