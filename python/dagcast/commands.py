"""run, compare and conform. Their arguments are the flags of the commands of those names."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from dagcast._decoding import decode_comparison, decode_result
from dagcast._policy_set import base_of
from dagcast._program import Call, calling
from dagcast._yaml import flow
from dagcast.inputs import Graph, PathName, Platform
from dagcast.networks import Network
from dagcast.policies import Eviction, EvictionChoice, Scheduler, SchedulerChoice
from dagcast.results import Comparison, Result

Overrides: TypeAlias = Mapping[str, object]


def _path_text(path: os.PathLike[str]) -> str:
    # A bare name would mean the built-in.
    return os.fspath(path) if os.sep in os.fspath(path) else os.path.join(os.curdir, path)


def _add_runtimes(call: Call, runtimes: PathName | Iterable[PathName] | None) -> None:
    for runtime in [runtimes] if isinstance(runtimes, str | os.PathLike) else runtimes or ():
        call.option("runtime", runtime if isinstance(runtime, str) else _path_text(runtime))


def _add_scenario(
    call: Call,
    platform: PathName | Platform | None,
    workload: PathName | Graph | Network,
    eviction: EvictionChoice | None,
    overrides: Overrides | None,
    **flags: object,
) -> None:
    for flag, source in (("platform", platform), ("workload", workload)):
        if isinstance(source, os.PathLike):
            call.option(flag, _path_text(source))
        else:
            call.option(
                flag, call.stored(source, call.scratch) if isinstance(source, Graph | Network | Platform) else source
            )
    if eviction is not None:
        call.option("eviction", call.policies.name_of(eviction, Eviction))
    for path, value in (overrides or {}).items():
        call.option("set", f"{path}={value if isinstance(value, str) else flow(value)}")
    for flag, value in flags.items():
        call.option(flag.replace("_", "-"), value)
    call.arguments.append("--json")


def run(
    platform: PathName | Platform | None,
    workload: PathName | Graph | Network,
    scheduler: SchedulerChoice | None = None,
    *,
    runtime: PathName | None = None,
    eviction: EvictionChoice | None = None,
    engine: str = "simgrid",
    overrides: Overrides | None = None,
    noise: str = "none",
    seed: int = 1,
    trace: PathName | None = None,
    report: PathName | None = None,
    plugins: PathName | Iterable[PathName] = (),
    force: bool = False,
) -> Result:
    """Simulates one run. Without a scheduler, a network runs as PyTorch runs it.

    `overrides` is --set, as in {"devices.gpu.count": 2}. A `platform` of None is an imported trace's own machine.
    """
    with calling("run") as call:
        if scheduler is not None:
            call.option("scheduler", call.policies.name_of(scheduler, Scheduler))
        call.plugins(plugins)
        call.flags(force=force)
        _add_runtimes(call, runtime)
        flags = {"engine": engine, "noise": noise, "seed": seed, "trace": trace, "report": report}
        _add_scenario(call, platform, workload, eviction, overrides, **flags)
        return decode_result(json.loads(call.finish().output), call.with_names)


def compare(
    platform: PathName | Platform | None,
    workload: PathName | Graph | Network,
    schedulers: Iterable[SchedulerChoice] = (),
    *,
    runtime: PathName | Iterable[PathName] | None = None,
    eviction: EvictionChoice | None = None,
    engine: str = "simgrid",
    overrides: Overrides | None = None,
    noise: str = "measured",
    seed: int = 1,
    runs: int = 10,
    jobs: int | None = None,
    price_per_kwh: float | None = None,
    robust: bool = False,
    figures: PathName | None = None,
    trace: PathName | None = None,
    report: PathName | None = None,
    plugins: PathName | Iterable[PathName] = (),
    force: bool = False,
) -> Comparison:
    """Runs each scheduler with the same `runs` seeds, and says which is clearly best, if any is.

    `robust` tests that verdict against the model's own errors. `figures` is a folder for a paper's figures and tables.
    """
    with calling("compare") as call:
        call.flags(robust=robust)
        call.option("figures", figures)
        for scheduler in [schedulers] if isinstance(schedulers, str) else schedulers:
            call.option("scheduler", call.policies.name_of(scheduler, Scheduler))
        call.plugins(plugins)
        call.flags(force=force)
        _add_runtimes(call, runtime)
        flags = {"engine": engine, "noise": noise, "seed": seed, "trace": trace, "report": report}
        _add_scenario(
            call, platform, workload, eviction, overrides, **flags, runs=runs, jobs=jobs, price_per_kwh=price_per_kwh
        )
        return decode_comparison(json.loads(call.finish().output), call.with_names)


def conform(
    policy: Callable[..., Scheduler | Eviction], *, cases: int = 24, out: PathName | None = None, force: bool = False
) -> str:
    """Runs the conformance suite on a policy's class, and returns its report, or raises CheckFailed with it.

    `out` is a folder for the files of the case that fails.
    """
    if isinstance(policy, str):
        raise TypeError("give a class; the command `dagcast conform` takes names and plug-ins")
    with calling("conform") as call:
        call.option(base_of(policy).__name__.lower(), call.policies.name_of(policy, base_of(policy)))
        call.option("cases", cases)
        call.option("out", out)
        call.flags(force=force)
        return call.finish().output
