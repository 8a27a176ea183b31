#!/usr/bin/env python3
"""The default engine against the starpu engine, as means over seeds with 1% noise. Exits 1 if a target is missed."""

import argparse
import csv
import itertools
import json
import math
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from common import dagcast, measure, print_table

PLATFORMS = ["sirocco", "mirage", "attila", "idgraf"]
SCHEDULERS = ["eager", "prio", "ws", "dmda", "dmdar", "dmdas"]
# Its runs cost little, and more of them keep its own scatter out of the differences.
DEFAULT_ENGINE_SEEDS_FACTOR = 4
# A case that has a target of its own gets more seeds, until StarPU's mean is about this good.
WANTED_MARGIN = 0.03
MOST_SEEDS = 96
AMPLE_MEMORY = "64GiB"
# Each with a GPU memory at which it must evict on all four machines.
TIGHT_MEMORY = {
    "cholesky:tiles=20": "128MiB",
    "lu:tiles=16": "128MiB",
    "resnet50:batch=32,microbatch=8": "384MiB",
    "gpt2:batch=4,microbatch=1,sequence=256": "1GiB",
}


@dataclass(frozen=True)
class Case:
    platform: str
    workload: str
    memory: str
    scheduler: str

    def has_own_target(self) -> bool:
        return self.scheduler.startswith("dm") and self.memory == AMPLE_MEMORY


@dataclass(frozen=True)
class Means:
    runs: int
    makespan_s: float
    margin_s: float  # half of the 95% interval
    transferred_bytes: float
    deadlocks: int


def run_seed(case: Case, engine: str, seed: int, cache: Path | None) -> tuple[float, float] | None:
    """The makespan and the bytes moved, or None if StarPU itself deadlocks."""
    stored = cache / f"{case.platform} {case.workload} {case.memory} {case.scheduler} {seed}.json" if cache else None
    if stored and stored.exists():
        result = json.loads(stored.read_text())
    else:
        more = [f"--engine={engine}", "--noise=1%", f"--seed={seed}", f"--set=devices.gpu.memory={case.memory}"]
        try:
            result = measure(dagcast("run", case.platform, case.workload, case.scheduler, *more)).result()
        except SystemExit as failure:
            if "StarPU is stuck" not in str(failure) or case.memory == AMPLE_MEMORY:
                raise
            result = None
        if stored:
            stored.parent.mkdir(parents=True, exist_ok=True)
            stored.write_text(json.dumps(result))
    return (result["makespan_s"], result["transferred_bytes"]) if result else None


def simulate(case: Case, engine: str, runs: int, cache: Path | None) -> Means:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        finished = [
            run for run in pool.map(lambda seed: run_seed(case, engine, seed, cache), range(1, runs + 1)) if run
        ]
    if len(finished) < max(2, runs / 2):
        raise SystemExit(f"{case}: StarPU deadlocks with most seeds")
    makespans_s, moved_bytes = zip(*finished, strict=True)
    # Student's t at 95%, to within 2% from four runs on.
    margin_s = (1.96 + 2.4 / (len(finished) - 2.0)) * statistics.stdev(makespans_s) / math.sqrt(len(finished))
    return Means(runs, statistics.mean(makespans_s), margin_s, statistics.mean(moved_bytes), runs - len(finished))


def simulate_on_starpu(case: Case, runs: int, cache: Path | None) -> Means:
    means = simulate(case, "starpu", runs, cache)
    excess = means.margin_s / means.makespan_s / WANTED_MARGIN
    if excess <= 1 or not case.has_own_target():
        return means
    return simulate(case, "starpu", min(MOST_SEEDS, math.ceil(runs * excess**2)), cache)


def count_winners(ours: dict[Case, Means], theirs: dict[Case, Means]) -> tuple[int, int]:
    """Of the pairs of schedulers that StarPU puts over 10% apart: how many we order alike, and how many there are."""
    verdicts = [
        ours[fast].makespan_s < ours[slow].makespan_s
        for fast, slow in itertools.permutations(theirs, 2)
        if (fast.platform, fast.workload, fast.memory) == (slow.platform, slow.workload, slow.memory)
        and theirs[slow].makespan_s > 1.1 * theirs[fast].makespan_s
    ]
    return sum(verdicts), len(verdicts)


def print_differences(cases: list[Case], ours: dict[Case, Means], theirs: dict[Case, Means]) -> None:
    rows = [["makespan (bytes moved) against StarPU's", *dict.fromkeys(case.scheduler for case in cases)]]
    for setting, group in itertools.groupby(cases, lambda case: (case.platform, case.workload, case.memory)):
        rows.append([f"{setting[0]} {setting[1].split(':')[0]} {setting[2]}"])
        for case in group:
            makespan = ours[case].makespan_s / theirs[case].makespan_s - 1
            rows[-1].append(
                f"{makespan:+.1%} ({ours[case].transferred_bytes / theirs[case].transferred_bytes - 1:+4.0%})"
            )
    print_table(rows)


def compare_engines(cases: list[Case], runs: int, cache: Path | None) -> bool:
    theirs = {case: simulate_on_starpu(case, runs, cache) for case in cases}
    ours = {case: simulate(case, "simgrid", DEFAULT_ENGINE_SEEDS_FACTOR * theirs[case].runs, None) for case in cases}
    print_differences(cases, ours, theirs)

    gaps = {case: abs(ours[case].makespan_s / theirs[case].makespan_s - 1) for case in cases}
    median_gap = statistics.median(gaps.values())
    worst_dm = max(gap for case, gap in gaps.items() if case.has_own_target())
    bytes_gap = statistics.median(
        abs(ours[case].transferred_bytes / theirs[case].transferred_bytes - 1) for case in cases
    )
    same, pairs = count_winners(ours, theirs)
    targets = [
        ("median makespan difference", f"{median_gap:.1%}", "3%", median_gap <= 0.03),
        ("worst of the dm family with ample memory", f"{worst_dm:.1%}", "8%", worst_dm <= 0.08),
        ("median difference in bytes moved", f"{bytes_gap:.1%}", "10%", bytes_gap <= 0.10),
        ("same winner where StarPU's gap is over 10%", str(same), str(pairs), same == pairs),
    ]
    rows = [[name, figure, target, "met" if is_met else "MISSED"] for name, figure, target, is_met in targets]
    print_table([[f"{len(cases)} cases, {runs} seeds or more", "measured", "target", ""], *rows])
    margin = statistics.median(means.margin_s / means.makespan_s for means in theirs.values())
    print(f"StarPU's own means are good to {margin:.1%} at the median (95% interval).")
    deadlocks, seeds = (sum(getattr(means, count) for means in theirs.values()) for count in ("deadlocks", "runs"))
    print(f"StarPU deadlocked for lack of memory in {deadlocks} of {seeds} runs, which its means leave out.")
    return all(target[3] for target in targets)


def compare_with_reference(path: Path) -> bool:
    """The starpu engine, without noise, against StarPU's own Cholesky example."""
    gaps: list[float] = []
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            limit = ["--set", f"devices.gpu.memory={row['gpu_memory_mib']}MiB"] if row["gpu_memory_mib"] != "0" else []
            command = dagcast("run", row["platform"], f"cholesky:tiles={row['tiles']}", row["scheduler"], *limit)
            gaps.append(
                abs(measure([*command, "--engine", "starpu"]).result()["makespan_s"] / float(row["mean_s"]) - 1)
            )
    median_gap = statistics.median(gaps)
    print(f"{len(gaps)} reference runs: median difference {median_gap:.1%} (target 3%), worst {max(gaps):.1%}")
    return median_gap <= 0.03


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platforms", nargs="+", default=PLATFORMS)
    parser.add_argument("--workloads", nargs="+", help="by name, such as cholesky")
    parser.add_argument("--schedulers", nargs="+", default=SCHEDULERS)
    # In later steps StarPU's dm schedulers still count the merges of earlier ones; see docs/accuracy.md.
    parser.add_argument("--training", default="warmup=0,in_flight=all", help="more options of the training workloads")
    parser.add_argument("--runs", type=int, default=8)
    parser.add_argument("--cache", type=Path, help="a folder that keeps StarPU's runs, while working on the model")
    parser.add_argument("--reference", type=Path, help="check the starpu engine against this CSV instead")
    options = parser.parse_args()
    cases = [
        Case(platform, f"{workload},{options.training}" if "batch" in workload else workload, memory, scheduler)
        for workload, tight in TIGHT_MEMORY.items()
        if not options.workloads or workload.split(":")[0] in options.workloads
        for memory in (AMPLE_MEMORY, tight)
        for platform in options.platforms
        for scheduler in options.schedulers
    ]
    agrees = (
        compare_with_reference(options.reference)
        if options.reference
        else compare_engines(cases, options.runs, options.cache)
    )
    raise SystemExit(0 if agrees else 1)


if __name__ == "__main__":
    main()
