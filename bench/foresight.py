#!/usr/bin/env python3
"""Sets foresight beside the best other scheduler, and beside the lower bound. docs/foresight.md has its figures."""

import argparse
import json
import random
import re
import resource
import statistics
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from common import BIN, available_cores, dagcast, print_table

RIVALS = ["dmdas", "lws", "darts", "mheft"]
RUNTIMES = ["ideal", "starpu"]
AMPLE = "2000GiB"
MEBIBYTE = 2**20
LONGEST_RUN_S = 300

Item = TypeVar("Item")


@dataclass(frozen=True)
class Case:
    platform: str
    gpus: int
    workload: str
    memory: float | str | None = None  # a share of what it needs, a size, or the platform's own
    has_cpus: bool = True

    def machine(self) -> list[str]:
        fields = [f"devices.gpu.count={self.gpus}"] * (self.gpus > 0) + ["devices.cpu.count=0"] * (not self.has_cpus)
        return [f"--set={field}" for field in fields]

    def settings(self) -> list[str]:
        size = (
            f"{int(self.memory * needed_bytes(self) / MEBIBYTE)}MiB" if isinstance(self.memory, float) else self.memory
        )
        return self.machine() + [f"--set=devices.gpu.memory={size}"] * (size is not None)

    def __str__(self) -> str:
        memory = f"{self.memory:.0%}" if isinstance(self.memory, float) else self.memory or "its own"
        machine = f"{self.platform}, {self.gpus} GPU" + ("" if self.has_cpus else ", no CPU")
        return f"{machine}; {self.workload.replace('steps=3,', '').removesuffix(':steps=3')}; {memory}"


def training(platform: str, gpus: int, workload: str, memory: float | None, has_cpus: bool = True) -> Case:
    """Three steps, so that the first and the last count for less."""
    name, _, options = workload.partition(":")
    return Case(platform, gpus, f"{name}:" + ",".join(filter(None, ["steps=3", options])), memory, has_cpus)


SHORT = [
    training("v100", 1, "resnet50:batch=128,microbatch=128", 0.8),
    training("v100", 1, "resnet50:batch=128,microbatch=128", 0.4),
    training("v100", 1, "vgg16:batch=128,microbatch=64", 0.6),
    training("h100", 1, "llama3-8b", None),
    training("h100", 1, "llama3-8b", None, has_cpus=False),
    training("h100", 1, "llama3-1b:batch=2", 0.4),
    training("h100", 1, "gpt2:batch=32,microbatch=16", 0.7),
    training("h100", 1, "resnet50:batch=256,microbatch=256", 0.9),
    training("a100-40gb", 1, "llama3-1b:batch=1", 0.3),
    training("gemini", 2, "resnet50:batch=128,microbatch=32", 0.8),
    training("gemini", 4, "resnet50:batch=256,microbatch=64", 0.5, has_cpus=False),
    training("gemini", 4, "vgg16:batch=64,microbatch=64", 0.5),
    training("gemini", 8, "gpt2:batch=32,microbatch=4", 0.7),
    training("dgx-h100", 2, "llama3-1b:batch=4", 0.6),
    training("dgx-h100", 4, "llama3-1b:batch=1", 0.5),
    training("dgx-h100", 4, "llama3-8b:batch=8", 0.6),
    training("dgx-h100", 4, "llama3-8b:stages=4", 0.7),
    training("dgx-h100", 8, "llama3-8b:replicas=8,sharding=zero3", 0.7),
    training("dgx-a100", 8, "llama3-1b:batch=8", 0.5),
    training("dgx-a100", 8, "llama3-1b:replicas=8", 0.6),
]
ALGEBRA = [
    Case("sirocco", 4, "cholesky:tiles=10"),
    Case("sirocco", 4, "cholesky:tiles=24"),
    Case("sirocco", 4, "cholesky:tiles=40"),
    Case("mirage", 3, "cholesky:tiles=16"),
    Case("attila", 3, "cholesky:tiles=32"),
    Case("idgraf", 8, "cholesky:tiles=24"),
    Case("gemini", 8, "cholesky:tiles=32"),
    Case("h100", 1, "cholesky:tiles=24"),
    Case("taurus", 0, "cholesky:tiles=16"),
    Case("sirocco", 4, "cholesky:tiles=24", "256MiB"),
    Case("gemini", 2, "cholesky:tiles=32", "500MiB", has_cpus=False),
    Case("gemini", 1, "gemm2d:blocks=40", "500MiB", has_cpus=False),
    Case("gemini", 2, "gemm2d:blocks=40", "500MiB", has_cpus=False),
    Case("gemini", 4, "gemm2d:blocks=60", "200MiB", has_cpus=False),
    Case("gemini", 8, "gemm2d:blocks=40"),
    Case("sirocco", 4, "gemm2d:blocks=30"),
]
# The worst that was found of each kind in which foresight loses, with its further flags.
LOSSES = {
    training("dgx-a100", 4, "llama3-1b:batch=3", 0.6, has_cpus=False): [],
    Case("taurus", 0, "rtm"): ["--set=memory=1GiB", "--set=disk.bandwidth=1.5GB/s"],
    Case("sirocco", 4, "cholesky:tiles=24,split=3"): [],
    Case("mirage", 3, "dahl-cnn", "128MiB"): [],
}


def draw_cases(count: int, seed: int) -> list[Case]:
    machines = {"v100": [1], "h100": [1, 1, 2], "a100-80gb": [1], "rtx-4090": [1], "gemini": [1, 2, 3, 4, 8]}
    machines |= {"sirocco": [2, 4], "dgx-a100": [2, 4, 8], "dgx-h100": [2, 4, 8]}
    models = {"resnet50": [32, 64, 128], "resnet18": [64, 256], "vgg16": [16, 32, 64], "gpt2": [2, 4, 8]}
    models |= {"llama3-1b": [1, 2], "llama3-8b": [1]}
    chance = random.Random(seed)
    cases = []
    for _ in range(count):
        platform = chance.choice(list(machines))
        gpus = chance.choice(machines[platform])
        model = chance.choice(list(models)[: None if "a100" in platform or "h100" in platform else -1])
        microbatch = chance.choice(models[model])
        plans = [f",replicas={gpus}", f",replicas={gpus},sharding=zero1", f",stages={gpus}"] if gpus > 1 else []
        options = chance.choice([""] * 6 + [",recompute=true", *plans])
        workload = f"{model}:microbatch={microbatch},batch={microbatch * gpus * chance.choice([1, 1, 2, 4])}{options}"
        has_cpus = platform == "v100" or chance.random() < 2 / 3
        cases.append(training(platform, gpus, workload, chance.randint(3, 9) / 10, has_cpus))
    return cases


@cache
def simulate(*command: str) -> Any:
    """None where it does not run or does not end."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=LONGEST_RUN_S)
    except subprocess.TimeoutExpired:
        print(f"Given up after {LONGEST_RUN_S} s: {' '.join(map(str, command))}")
        return None
    return json.loads(done.stdout) if done.returncode == 0 else None


def needed_bytes(case: Case) -> int:
    """The fullest GPU's peak under darts, with no limit."""
    roomy = [*case.machine(), "--runtime=ideal", f"--set=devices.gpu.memory={AMPLE}"]
    result = simulate(*dagcast("run", case.platform, case.workload, "darts", *roomy))
    return max(int(memory["peak_bytes"]) for memory in result["memories"][1:])


@dataclass(frozen=True)
class Outcome:
    case: Case
    flags: tuple[str, ...]
    rival: str
    time_ratio: float
    energy_ratio: float | None
    bound_ratio: float


def contest(case: Case, flags: Iterable[str], rivals: list[str], seeds: int) -> Outcome | None:
    """None if no rival can run the case. It is a fault if one can and foresight cannot."""
    flags = tuple(flags)

    def means(scheduler: str) -> dict[str, float] | None:
        command = dagcast("run", case.platform, case.workload, scheduler, *case.settings(), *flags)
        runs = [simulate(*command, f"--seed={seed + 1}") for seed in range(seeds)]
        fields = ["makespan_s", "energy_j", "lower_bound_s"]
        return None if None in runs else {field: statistics.mean(run[field] or 0 for run in runs) for field in fields}

    finished = {name: figures for name in rivals if (figures := means(name))}
    if not finished:
        return None
    rival = min(finished, key=lambda name: finished[name]["makespan_s"])
    ours, theirs = means("foresight"), finished[rival]
    if ours is None:
        raise SystemExit(f"foresight did not finish: {case} {' '.join(flags)}")
    energy_ratio = ours["energy_j"] / theirs["energy_j"] if theirs["energy_j"] else None
    time_s = ours["makespan_s"]
    return Outcome(case, flags, rival, time_s / theirs["makespan_s"], energy_ratio, time_s / ours["lower_bound_s"])


def in_parallel(work: Callable[[Item], Outcome | None], items: Iterable[Item]) -> list[Outcome]:
    with ThreadPoolExecutor(available_cores()) as pool:
        return [outcome for outcome in pool.map(work, items) if outcome]


def contests(
    cases: list[Case], rivals: list[str], seeds: int, noise: str = "measured", runtimes: Iterable[str] = RUNTIMES
) -> list[Outcome]:
    flags = [(f"--runtime={runtime}", f"--noise={noise}") for runtime in runtimes]
    pairs = [(case, own) for own in flags for case in cases]
    return in_parallel(lambda pair: contest(pair[0], pair[1], rivals, seeds), pairs)


def mean_ratio(outcomes: list[Outcome]) -> float:
    return statistics.geometric_mean(outcome.time_ratio for outcome in outcomes)


def on(runtime: str, outcomes: list[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if f"--runtime={runtime}" in outcome.flags]


def report(title: str, outcomes: list[Outcome], limit: float, listed_above: float = 0) -> None:
    rows = [[title, "runtime", "best other", "time", "energy", "over the bound"]]
    for own in (outcome for outcome in outcomes if outcome.time_ratio > listed_above):
        energy = f"{own.energy_ratio:.2f}" if own.energy_ratio else "-"
        runtime = own.flags[0].removeprefix("--runtime=")
        rows.append([str(own.case), runtime, own.rival, f"{own.time_ratio:.3f}", energy, f"{own.bound_ratio:.2f}"])
    print_table(rows)
    ratios = [outcome.time_ratio for outcome in outcomes]
    runtimes = dict.fromkeys(outcome.flags[0].removeprefix("--runtime=") for outcome in outcomes)
    by_runtime = ", ".join(f"{name} {mean_ratio(on(name, outcomes)):.3f}" for name in runtimes)
    energy_ratio = statistics.geometric_mean(outcome.energy_ratio for outcome in outcomes if outcome.energy_ratio)
    print(f"{len(ratios)} cases. Time: {mean_ratio(outcomes):.3f} ({by_runtime}). Energy: {energy_ratio:.3f}.")
    print(f"The worst is {max(ratios):.3f}, and {sum(ratio > limit for ratio in ratios)} are above {limit}.")
    groups: dict[str, Callable[[Case], bool]] = {
        "all": lambda case: True,
        "one GPU and no CPU": lambda case: case.gpus == 1 and (not case.has_cpus or case.platform == "v100"),
        "one GPU and CPUs": lambda case: case.gpus == 1 and case.has_cpus and case.platform != "v100",
        "several GPUs": lambda case: case.gpus > 1,
    }
    for name, belongs in groups.items():
        if own_ratios := [outcome.bound_ratio for outcome in on("ideal", outcomes) if belongs(outcome.case)]:
            median = statistics.median(own_ratios)
            print(f"Over the bound on ideal, {name}: {median:.2f} at the median of {len(own_ratios)}.")
    print(flush=True)


def gain_kept(changed: list[Outcome], usual: list[Outcome]) -> str:
    before, after = mean_ratio(usual), mean_ratio(changed)
    return f"{after:.3f} against {before:.3f} in {len(changed)} cases, so {(1 - after) / (1 - before):.0%} of the gain"


def short(arguments: argparse.Namespace) -> None:
    report("short of memory", contests(SHORT, RIVALS, arguments.seeds), 1.03)


def drawn(arguments: argparse.Namespace) -> None:
    report("drawn at random", contests(draw_cases(arguments.draws, arguments.draw_seed), RIVALS, 1), 1.03, 1.03)


def other_schedulers() -> list[str]:
    listed = subprocess.check_output([BIN / "dagcast", "list", "schedulers"], text=True)
    return [name for name in re.findall(r"^(\w+)  ", listed, re.MULTILINE) if name != "foresight"]


def ample(arguments: argparse.Namespace) -> None:
    others = other_schedulers()
    roomy = {Case(case.platform, case.gpus, case.workload, AMPLE, case.has_cpus): None for case in SHORT}
    report("ample memory", contests(list(roomy), others, 1), 1.05, 1.03)
    report("linear algebra", contests(ALGEBRA, others, arguments.seeds), 1.05)


def losses(arguments: argparse.Namespace) -> None:
    flags, others = ["--runtime=starpu", "--noise=measured"], other_schedulers()
    outcomes = in_parallel(lambda case: contest(case, flags + LOSSES[case], others, arguments.seeds), LOSSES)
    rows = [[str(own.case), own.rival, f"{own.time_ratio:.2f}"] for own in outcomes]
    print_table([["where it loses", "best other", "time"], *rows])


def decisions(_: argparse.Namespace) -> None:
    """On the runtime where every scheduler pays for its decisions, and foresight for its plan."""
    real = ["starpu-real"]
    report("short of memory", contests(SHORT, RIVALS, 1, runtimes=real), 1.03)
    report("linear algebra", contests(ALGEBRA, RIVALS, 1, runtimes=real), 1.05)


def bias(arguments: argparse.Namespace) -> None:
    biased = contests(SHORT, RIVALS, arguments.seeds, "measured,bias=20%")
    print(f"With kernels 20% off: {gain_kept(biased, contests(SHORT, RIVALS, arguments.seeds))}.")
    print(f"The worst is {max(outcome.time_ratio for outcome in biased):.3f}.\n", flush=True)


def engine(_: argparse.Namespace) -> None:
    """Against StarPU's own dmdas, and the rival that does best on the default engine. StarPU refuses ranks.

    A scheduler that gives a matrix product to a core takes hours to simulate there, so not all are tried.
    """
    flags = ["--runtime=starpu", "--noise=measured"]
    usual = {own.case: own for own in in_parallel(lambda case: contest(case, flags, RIVALS, 1), SHORT)}
    real = in_parallel(lambda case: contest(case, [*flags, "--engine=starpu"], ["dmdas", usual[case].rival], 1), usual)
    modelled = [usual[outcome.case] for outcome in real]
    pairs = zip(modelled, real, strict=True)
    rows = [[str(ours.case), f"{ours.time_ratio:.3f}", f"{theirs.time_ratio:.3f}"] for ours, theirs in pairs]
    print_table([["on the runtime starpu", "engine simgrid", "engine starpu"], *rows])
    print(f"On the starpu engine: {gain_kept(real, modelled)}.\n", flush=True)


def speed(_: argparse.Namespace) -> None:
    def least_cpu_s(case: Case, workload: str, scheduler: str) -> float:
        command = dagcast("run", case.platform, workload, scheduler, *case.settings(), "--noise=measured")
        times_s = []
        for _ in range(3):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run(command, capture_output=True, check=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            times_s.append(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
        return min(times_s)

    sizes = [(case, case.workload.replace("steps=3", "steps=30")) for case in SHORT]
    sizes += [(ALGEBRA[2], "cholesky:tiles=88"), (ALGEBRA[6], "cholesky:tiles=70"), (ALGEBRA[12], "gemm2d:blocks=127")]
    ratios = [
        [
            least_cpu_s(case, workload, "foresight") / least_cpu_s(case, workload, "dmdas")
            for workload in (case.workload, larger)
        ]
        for case, larger in sizes
    ]
    rows = [[str(case), *(f"{ratio:.2f}" for ratio in own)] for (case, _), own in zip(sizes, ratios, strict=True)]
    for name, summarise in (("median", statistics.median), ("worst", max)):
        rows.append([name, *(f"{summarise(column):.2f}" for column in zip(*ratios, strict=True))])
    print_table([["CPU time over that of dmdas", "as it is", "ten times the tasks"], *rows])


PARTS = {part.__name__: part for part in (short, drawn, ample, losses, decisions, bias, engine, speed)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seeds", type=int, default=3, help="runs of each scheduler in each case")
    parser.add_argument("--draws", type=int, default=100, help="how many cases to draw at random")
    parser.add_argument("--draw-seed", type=int, default=1)
    arguments = parser.parse_args()
    for name in arguments.only:
        PARTS[name](arguments)


if __name__ == "__main__":
    main()
