#!/usr/bin/env python3
"""The default engine's speed beside a bare SimGrid loop and beside StarPU, how it scales, and that of a study.

Every time is of a whole process, and the median of several. The commands take turns, so that a slow spell of the
machine hits them all alike.
"""

import argparse
import functools
import itertools
import json
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import BIN, Timing, dagcast, measure, print_table

LOOP_COUNT = 500_000
STARPU_PREFIX = BIN.parent / "starpu-simgrid"


def typical(commands: list[list[str]], repeats: int, environment: dict[str, str] | None = None) -> list[Timing]:
    rounds = [[measure(command, environment) for command in commands] for _ in range(repeats)]
    return [
        sorted(timings, key=lambda timing: timing.wall_s)[(repeats - 1) // 2] for timings in zip(*rounds, strict=True)
    ]


def report_rates(repeats: int) -> None:
    schedulers = ["eager", "lws", "dmda", "dmdas", "darts"]
    loops = [[str(BIN / "dagcast-bare-loop"), kind, str(LOOP_COUNT)] for kind in ("executions", "transfers")]
    runs = [dagcast("run", "sirocco", "cholesky:tiles=100", scheduler) for scheduler in schedulers]
    executions, transfers, *timings = typical(loops + runs, repeats)
    loop_rate = LOOP_COUNT / executions.wall_s
    print(f"bare S4U loop: {loop_rate:,.0f} executions/s, {LOOP_COUNT / transfers.wall_s:,.0f} transfers/s\n")
    rows = [["cholesky:tiles=100 on sirocco", "transfers", "tasks/s", "of the loop's executions", "bytes/task"]]
    for scheduler, timing in zip(schedulers, timings, strict=True):
        result = timing.result()
        rate = result["tasks"] / timing.wall_s
        bytes_per_task = timing.peak_bytes / result["tasks"]
        rows.append(
            [scheduler, f"{result['transfers']:,}", f"{rate:,.0f}", f"{rate / loop_rate:.2f}", f"{bytes_per_task:.0f}"]
        )
    print_table(rows)


def report_against_starpu(repeats: int) -> None:
    tiles = 40
    example = [str(STARPU_PREFIX / "bin" / "cholesky_implicit"), "-size", str(960 * tiles), "-nblocks", str(tiles)]
    rows = [
        [
            f"cholesky:tiles={tiles} on sirocco",
            "simgrid",
            "starpu",
            "times faster",
            "StarPU's example",
            "starpu/example",
        ]
    ]
    speedups = []
    with tempfile.TemporaryDirectory() as scratch:
        # StarPU writes in its sampling folder.
        sampling = shutil.copytree(STARPU_PREFIX / "share" / "sampling", f"{scratch}/sampling")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("STARPU_")}
        environment |= {"STARPU_PERF_MODEL_DIR": sampling, "STARPU_HOSTNAME": "sirocco", "STARPU_NOPENCL": "0"}
        for scheduler in ("eager", "lws", "dmda", "dmdas"):
            run = dagcast("run", "sirocco", f"cholesky:tiles={tiles},tile=960", scheduler)
            commands = [run, [*run, "--engine", "starpu"], example]
            ours, theirs, own = (
                t.wall_s for t in typical(commands, repeats, environment | {"STARPU_SCHED": scheduler})
            )
            speedups.append(theirs / ours)
            rows.append(
                [
                    scheduler,
                    f"{ours:.3f} s",
                    f"{theirs:.2f} s",
                    f"{theirs / ours:.0f}",
                    f"{own:.2f} s",
                    f"{theirs / own:.2f}",
                ]
            )
    print_table([*rows, ["geometric mean", "", "", f"{statistics.geometric_mean(speedups):.0f}", "", ""]])


def report_training_against_starpu(repeats: int) -> None:
    rows = [["a step of llama3-1b on h100", "tasks", "simgrid", "starpu", "times faster"]]
    speedups = []
    for scheduler in ("eager", "lws", "dmda", "dmdas"):
        run = dagcast("run", "h100", "llama3-1b:batch=8,microbatch=1", scheduler, "--set=devices.cpu.count=0")
        ours, theirs = typical([run, [*run, "--engine", "starpu"]], repeats)
        speedups.append(theirs.wall_s / ours.wall_s)
        times = [f"{ours.wall_s:.3f} s", f"{theirs.wall_s:.2f} s", f"{speedups[-1]:.0f}"]
        rows.append([scheduler, f"{ours.result()['tasks']:,}", *times])
    print_table([*rows, ["geometric mean", "", "", "", f"{statistics.geometric_mean(speedups):.0f}"]])


def write_rewriting_chain(folder: str, count: int) -> str:
    """A WfFormat workflow in which each task reads and writes the same file."""
    files = [{"link": link, "name": "state", "sizeInBytes": 1000} for link in ("input", "output")]
    tasks = [
        {"name": f"t{task}", "runtimeInSeconds": 1, "parents": [f"t{task - 1}"] if task else [], "files": files}
        for task in range(count)
    ]
    path = Path(folder, f"chain{count}.json")
    path.write_text(json.dumps({"schemaVersion": "1.4", "workflow": {"tasks": tasks}}))
    return str(path)


def report_growth(repeats: int) -> None:
    """Cases in which a choice could look at every worker, or at every task that shares a datum."""
    two_gpus = [f"--set=devices.{change}" for change in ("cpu.count=0", "gpu.count=2", "gpu.memory=500MiB")]
    rows = [["us for each task or transfer", "sizes", "small", "large", "ratio"]]

    def add(name: str, sizes: tuple[int, int], command: Callable[[int], list[str]]) -> None:
        timings = typical([command(size) for size in sizes], repeats)
        small, large = (1e6 * t.wall_s / (t.result()["tasks"] + t.result()["transfers"]) for t in timings)
        rows.append([name, f"{sizes[0]:,}, {sizes[1]:,}", f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}"])

    def on_gpus(count: int) -> list[str]:
        return dagcast("run", "h100", "cholesky:tiles=30", "darts", f"--set=devices.gpu.count={count}")

    def on_cores(count: int) -> list[str]:
        return dagcast("run", "taurus", "cholesky:tiles=40", "hfp", f"--set=devices.cpu.count={count}")

    def evicting(scheduler: str, blocks: int) -> list[str]:
        return dagcast("run", "gemini", f"gemm2d:blocks={blocks}", scheduler, *two_gpus)

    for counts in ((8, 80), (12, 120), (8, 128)):
        add("darts, by GPUs", counts, on_gpus)
    add("hfp, by cores", (400, 4000), on_cores)
    for scheduler in ("dmdas", "dmdar", "hfp", "darts"):
        add(f"{scheduler}, by blocks of gemm2d", (80, 253), functools.partial(evicting, scheduler))
    with tempfile.TemporaryDirectory() as folder:
        add(
            "a chain that rewrites one file, by tasks",
            (3000, 30000),
            lambda count: dagcast("run", "taurus", write_rewriting_chain(folder, count), "eager"),
        )
    print_table(rows)


def report_scaling(repeats: int) -> None:
    resnet = "resnet50:batch=256,microbatch=32,warmup=0,simulated_steps=all,steps="
    rows = [["ten times the tasks, on sirocco", "tasks", "time", "memory", "times the time", "times the memory"]]
    for workloads in (("cholesky:tiles=83", "cholesky:tiles=180"), (resnet + "30", resnet + "300")):
        for scheduler in ("dmdas", "lws", "darts"):
            runs = [
                dagcast("run", "sirocco", workload, scheduler, "--set", "devices.gpu.memory=4TiB")
                for workload in workloads
            ]
            small, large = typical(runs, repeats)
            if large.result()["evictions"] > 0:
                raise SystemExit("the scaling runs are meant not to evict")
            rows.append(
                [
                    f"{workloads[0].split(':')[0]} {scheduler}",
                    f"{large.result()['tasks']:,}",
                    f"{large.wall_s:.2f} s",
                    f"{large.peak_bytes / 2**20:.0f} MiB",
                    f"{large.wall_s / small.wall_s:.1f}",
                    f"{large.peak_bytes / small.peak_bytes:.1f}",
                ]
            )
    print_table(rows)


def report_loading(repeats: int) -> None:
    """A memory too small for any task ends each command as soon as its graph is loaded."""
    rows = [["a JSON export against its generator", "time", "memory"]]
    for generated in ("cholesky:tiles=181", "resnet50:batch=1024,microbatch=4,steps=10,warmup=0"):
        with tempfile.TemporaryDirectory() as folder:
            file = str(Path(folder) / "graph.json")
            measure([str(BIN / "dagcast"), "export", "--workload", generated, "--out", file])
            commands = [
                dagcast("run", "taurus", workload, "eager", "--set=memory=1B") for workload in (file, generated)
            ]
            read, made = (
                min((measure(one, status=2) for _ in range(repeats)), key=lambda timing: timing.wall_s)
                for one in commands
            )
            rows.append([generated, f"{read.wall_s / made.wall_s:.1f}x", f"{read.peak_bytes / made.peak_bytes:.1f}x"])
    print_table(rows)


def report_largest(_repeats: int) -> None:
    """Once only, since it takes minutes."""
    generated = "cholesky:tiles=391"
    rows = [["on sirocco, under lws", "tasks", "time", "memory"]]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "graph.json"
        measure([str(BIN / "dagcast"), "export", "--workload", generated, "--out", str(file)])
        for name, workload in ((generated, generated), (f"its export, of {file.stat().st_size / 2**20:.0f} MiB", file)):
            timing = measure(dagcast("run", "sirocco", str(workload), "lws", "--set", "devices.gpu.memory=4TiB"))
            rows.append(
                [
                    name,
                    f"{timing.result()['tasks']:,}",
                    f"{timing.wall_s:.0f} s",
                    f"{timing.peak_bytes / 2**20:.0f} MiB",
                ]
            )
    print_table(rows)


def report_cluster(repeats: int) -> None:
    # The single node takes more steps, or starting the process would be most of its time.
    sizes = [(8, 60), (64, 4), (512, 1)]
    runs = [
        dagcast(
            "run",
            "dgx-a100",
            f"resnet50:replicas={gpus},batch={32 * gpus},warmup=0,simulated_steps=all,steps={steps}",
            "dmdas",
            f"--set=cluster.nodes={gpus // 8}",
        )
        for gpus, steps in sizes
    ]
    timings = typical(runs, repeats)
    events = [timing.result()["tasks"] + timing.result()["transfers"] for timing in timings]
    costs_us = [1e6 * timing.wall_s / count for timing, count in zip(timings, events, strict=True)]
    rows = [["data-parallel ResNet-50", "tasks and transfers", "time", "memory", "us each", "over 8 GPUs"]]
    for (gpus, _), timing, count, cost_us in zip(sizes, timings, events, costs_us, strict=True):
        figures = [
            f"{timing.wall_s:.2f} s",
            f"{timing.peak_bytes / 2**20:.0f} MiB",
            f"{cost_us:.1f}",
            f"{cost_us / costs_us[0]:.2f}",
        ]
        rows.append([f"{gpus} GPUs", f"{count:,}", *figures])
    print_table(rows)


def report_parallel_training(repeats: int) -> None:
    """Each case is set against the first of its pair."""
    llama = "llama3-70b:tensor=8,stages=4"
    trillion = "transformer:family=gpt,layers=128,hidden=25600,heads=160,sequence=2048,recompute=full"
    cases = {
        "llama3-70b, one replica on 32 GPUs": (4, f"{llama},replicas=1,batch=16"),
        "llama3-70b, 16 replicas on 512 GPUs": (64, f"{llama},replicas=16,batch=256"),
        "llama3-8b on 8 GPUs, 16 micro-batches": (1, "llama3-8b:sharding=fsdp,batch=128,microbatch=1"),
        "128 layers on 512 GPUs, 512 micro-batches": (64, f"{trillion},tensor=8,stages=64,batch=512,microbatch=1"),
    }
    run = [str(BIN / "dagcast"), "run", "--json", "--platform=dgx-h100"]
    commands = [[*run, f"--set=cluster.nodes={nodes}", f"--workload={workload}"] for nodes, workload in cases.values()]
    timings = typical(commands, repeats)
    rows = [["under pytorch, on dgx-h100", "time", "memory", "times the first of the pair"]]
    for index, (name, timing) in enumerate(zip(cases, timings, strict=True)):
        ratio = timing.wall_s / timings[index - index % 2].wall_s
        rows.append([name, f"{timing.wall_s:.2f} s", f"{timing.peak_bytes / 2**20:.0f} MiB", f"{ratio:.1f}"])
    print_table(rows)


def report_study(repeats: int) -> None:
    schedulers = ["eager", "lws", "dmda", "dmdas", "darts"]
    workload, seeds = "cholesky:tiles=20", 200
    singles = [
        dagcast("run", "sirocco", workload, scheduler, "--noise", "measured", "--seed", str(seed))
        for scheduler in schedulers
        for seed in range(1, seeds + 1)
    ]
    singles_s = sum(measure(command).wall_s for command in singles)
    study = {"format": 1, "platforms": "sirocco", "workloads": workload, "schedulers": schedulers, "runs": seeds}
    times_s: dict[int, list[float]] = {1: [], 2: []}
    for _, jobs in itertools.product(range(repeats), times_s):
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "study.yaml").write_text(json.dumps(study))
            command = [str(BIN / "dagcast"), "study", f"{scratch}/study.yaml", "--out", scratch, "--jobs", str(jobs)]
            times_s[jobs].append(measure(command).wall_s)
    one_s, two_s = (statistics.median(times) for times in times_s.values())
    print_table(
        [
            [f"{len(singles)} runs of {workload}", "time", "share of the row above"],
            ["as many run commands", f"{singles_s:.1f} s", ""],
            ["study --jobs 1", f"{one_s:.1f} s", f"{one_s / singles_s:.2f}"],
            ["study --jobs 2", f"{two_s:.1f} s", f"{two_s / one_s:.2f}"],
        ]
    )


REPORTS: dict[str, Callable[[int], None]] = {
    "rates": report_rates,
    "starpu": report_against_starpu,
    "training": report_training_against_starpu,
    "growth": report_growth,
    "scaling": report_scaling,
    "loading": report_loading,
    "largest": report_largest,
    "cluster": report_cluster,
    "parallel": report_parallel_training,
    "study": report_study,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=REPORTS, default=list(REPORTS))
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name in options.only:
        REPORTS[name](options.repeats)


if __name__ == "__main__":
    main()
