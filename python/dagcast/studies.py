"""study and search: a grid of runs, from a file or from its fields."""

from __future__ import annotations

import fcntl
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from dagcast._decoding import decode_finalist, decode_setting, paper_fields, renamed
from dagcast._policy_set import base_of
from dagcast._program import CHECK_FAILED, COULD_NOT_FINISH, Call, calling
from dagcast._yaml import entries, write_lines
from dagcast.errors import InputError, SimulationError
from dagcast.inputs import Graph, PathName, Platform
from dagcast.networks import Network
from dagcast.policies import Eviction, Scheduler
from dagcast.results import Search, Study

if TYPE_CHECKING:
    import pandas as pd

_TEXT_COLUMNS = ["platform", "runtime", "workload", "scheduler", "eviction", "cause"]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """Calls that share a folder take turns, or each would read the other's tables."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / ".lock").open("w")
    except OSError as error:
        raise InputError(f"{folder}: cannot make a folder to write in: {error.strerror}") from error
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _source_text(call: Call, source: PathName | Graph | Network | Platform, folder: Path) -> str:
    """A study's paths start from its own folder. A link there keeps this machine's paths out of a baseline."""
    if isinstance(source, Graph | Network | Platform):
        return call.stored(source, folder, is_relative=True)
    text = os.fspath(source)
    path = text if os.path.exists(text) else text.rpartition(":")[0] or text
    if os.path.isabs(path) or (isinstance(source, str) and not set(path) & set("./")):
        return text
    link = folder / f"file.{quote(path, safe='')}"
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.abspath(path))
    call.show_as(link.name, path)
    return link.name + text[len(path) :]


def _write_study(call: Call, fields: Mapping[str, Any], folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    plain = {"format": 1} | {key: value for key, value in fields.items() if value is not None}
    for key in plain.keys() & {"platforms", "runtimes", "workloads"}:
        plain[key] = [_source_text(call, source, folder) for source in _listed(plain[key])]
    for key, base in (("schedulers", Scheduler), ("evictions", Eviction)):
        if key in plain:
            plain[key] = [call.policies.name_of(policy, base) for policy in _listed(plain[key])]
    path = folder / "study.yaml"
    write_lines(path, entries(plain))
    call.show_as(str(path), "the study")
    return path


def _read_table(call: Call, path: Path) -> pd.DataFrame:
    import pandas as pd

    # Only an empty cell is unknown: a policy may be called "None".
    options: dict[str, Any] = {"keep_default_na": False, "na_values": [""]}
    # Later versions keep the last digit unasked, and warn if asked.
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
        options["float_precision"] = "round_trip"
    texts = dict.fromkeys(_TEXT_COLUMNS, "object")
    table: pd.DataFrame = pd.read_csv(path, dtype=texts, low_memory=False, **options)
    for column in table.columns.intersection([*_TEXT_COLUMNS, "from"]):
        # The apostrophe is for spreadsheets.
        cells = [cell for cell in table[column].unique() if isinstance(cell, str)]
        names = {cell: call.with_names(re.sub("^'(?=[-=+@])", "", cell)) for cell in cells}
        table[column] = [names.get(cell, cell) for cell in table[column]]
    return table


@contextmanager
def _calling_in_folder(
    command: str,
    source: PathName | Mapping[str, Any],
    out: PathName | None,
    policies: Iterable[Callable[..., Scheduler | Eviction]],
) -> Iterator[tuple[Call, Path, str]]:
    """The call, its folder and its study file."""
    if out == "":
        raise InputError("out is empty; give a folder, or None to keep nothing")
    with calling(command) as call, _owning(folder := call.scratch / command if out is None else Path(out)):
        for policy in policies:
            call.policies.name_of(policy, base_of(policy))
        path = _write_study(call, source, folder / "from-python") if isinstance(source, Mapping) else source
        call.option("out", folder)
        yield call, folder, os.fspath(path)


def study(
    source: PathName | Mapping[str, Any],
    out: PathName | None = None,
    *,
    jobs: int | None = None,
    check: PathName | None = None,
    tolerance: str | None = None,
    allow_failures: bool = False,
    robust: bool = False,
    figures: bool = False,
    plugins: PathName | Iterable[PathName] = (),
    policies: Iterable[Callable[..., Scheduler | Eviction]] = (),
    force: bool = False,
) -> Study:
    """Runs a study file, or the fields of one, whose lists may also hold graphs, platforms and policy classes.

    With a folder `out`, the files and the report stay there and the same call resumes. A run that fails raises
    SimulationError once the rest are done, unless `allow_failures` makes it a row with a status and a cause.
    `check` is a baseline's results.csv; a result clearly worse by more than `tolerance` ("2%") raises CheckFailed,
    and too few runs to tell raise CheckInconclusive.
    `policies` are classes that a study file calls by their names.
    `robust` tests each verdict against the model's own errors. `figures` also draws them all into `out`.
    """
    with _calling_in_folder("study", source, out, policies) as (call, folder, path):
        for flag, value in (("jobs", jobs), ("check", check), ("tolerance", tolerance)):
            call.option(flag, value)
        call.plugins(plugins)
        call.flags(force=force, robust=robust, figures=figures)
        call.arguments += ["--", path]
        ending = call.finish(COULD_NOT_FINISH)

        results, summary, differences = (
            _read_table(call, folder / f"{name}.csv") for name in ("results", "summary", "differences")
        )
        if ending.status == COULD_NOT_FINISH and not allow_failures:
            failed = results[results["status"] != "ok"]
            first = failed.iloc[0]
            raise SimulationError(
                f"{len(failed)} of {len(results)} runs did not finish; allow_failures=True keeps them as rows. "
                f"The first is {first['scheduler']} on {first['workload']}: {first['cause']}"
            )
        findings = renamed(json.loads((folder / "findings.json").read_bytes()), call.with_names)
        return Study(
            results,
            summary,
            differences,
            None if out is None else folder / "report.html",
            ending.warnings,
            [(finding["subject"], finding["text"]) for finding in findings["headline"]],
            [decode_setting(setting) for setting in findings["settings"]],
            **paper_fields(findings),
        )


def search(
    source: PathName | Mapping[str, Any],
    out: PathName | None = None,
    *,
    jobs: int | None = None,
    figures: bool = False,
    plugins: PathName | Iterable[PathName] = (),
    policies: Iterable[Callable[..., Scheduler | Eviction]] = (),
    force: bool = False,
) -> Search:
    """Finds the best point of a study that has the block `search`, without running all of it.

    The arguments are those of `study`.
    """
    with _calling_in_folder("search", source, out, policies) as (call, folder, path):
        call.option("jobs", jobs)
        call.plugins(plugins)
        call.flags(force=force, figures=figures, json=True)
        call.arguments += ["--", path]
        ending = call.finish(CHECK_FAILED)
        document = renamed(json.loads(ending.output), call.with_names)
        return Search(
            document["goal"],
            document["text"],
            document["best"] and decode_finalist(document["best"]),
            [decode_finalist(finalist) for finalist in document["finalists"]],
            _read_table(call, folder / "points.csv"),
            document["points"],
            document["runs"],
            ending.warnings,
            **paper_fields(document),
        )
