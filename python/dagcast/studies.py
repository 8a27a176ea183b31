"""study: a grid of runs, from a file or from its fields."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dagcast._program import COULD_NOT_FINISH, Call, calling
from dagcast._yaml import entries, write_lines
from dagcast.errors import SimulationError
from dagcast.inputs import Graph, PathName, Platform
from dagcast.policies import Eviction, Scheduler
from dagcast.results import Study

if TYPE_CHECKING:
    import pandas as pd


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _source_text(call: Call, source: PathName | Graph | Platform, folder: Path, typed: dict[str, str]) -> str:
    """A study's paths start from its own folder, and the caller's from the current one."""
    if isinstance(source, Graph | Platform):
        return call.stored(source, folder, is_relative=True)
    text = os.fspath(source)
    path = text if os.path.exists(text) else text.rpartition(":")[0] or text
    if isinstance(source, str) and not set(path) & set("./"):
        return text
    absolute = os.path.abspath(path) + text[len(path) :]
    typed[absolute] = text
    return absolute


def _write_study(call: Call, fields: Mapping[str, Any], folder: Path, typed: dict[str, str]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    plain = {"format": 1, **fields}
    for key in plain.keys() & {"platforms", "workloads"}:
        plain[key] = [_source_text(call, source, folder, typed) for source in _listed(plain[key])]
    for key, base in (("schedulers", Scheduler), ("evictions", Eviction)):
        if key in plain:
            plain[key] = [call.policies.name_of(policy, base) for policy in _listed(plain[key])]
    write_lines(folder / "study.yaml", entries(plain))
    return folder / "study.yaml"


def _read_table(call: Call, path: Path, typed: dict[str, str]) -> pd.DataFrame:
    import pandas as pd

    # Only an empty cell is unknown: a policy may be called "None".
    table = pd.read_csv(path, float_precision="round_trip", keep_default_na=False, na_values=[""], low_memory=False)
    for column in table.columns.intersection(["platform", "workload", "from", "to", "cause"]):
        texts = [text for text in table[column].unique() if isinstance(text, str)]
        names = {text: typed.get(text) or call.with_names(text) for text in texts}
        table[column] = [names.get(cell, cell) for cell in table[column]]
    return table


def study(
    source: PathName | Mapping[str, Any],
    out: PathName | None = None,
    *,
    jobs: int | None = None,
    check: PathName | None = None,
    tolerance: str | None = None,
    allow_failures: bool = False,
    plugins: PathName | Iterable[PathName] = (),
) -> Study:
    """Runs a study file, or the fields of one, whose lists may also hold graphs, platforms and policy classes.

    With a folder `out`, the files and the report stay there and the same call resumes. A run that fails raises
    SimulationError once the rest are done, unless `allow_failures` makes it a row with a status and a cause.
    `check` is a baseline's results.csv; a result worse by more than `tolerance` ("2%") raises CheckFailed.
    """
    with calling("study") as call:
        folder = call.scratch / "study" if out is None else Path(out)
        typed: dict[str, str] = {}
        path = _write_study(call, source, folder / "from-python", typed) if isinstance(source, Mapping) else source
        for flag, value in (("out", folder), ("jobs", jobs), ("check", check), ("tolerance", tolerance)):
            call.option(flag, value)
        call.plugins(plugins)
        call.arguments += ["--", os.fspath(path)]
        status = call.finish(COULD_NOT_FINISH).status

        results, summary, differences = (
            _read_table(call, folder / f"{name}.csv", typed) for name in ("results", "summary", "differences")
        )
        if status == COULD_NOT_FINISH and not allow_failures:
            failed = results[results["status"] != "ok"]
            first = failed.iloc[0]
            raise SimulationError(
                f"{len(failed)} of {len(results)} runs did not finish; allow_failures=True keeps them as rows. "
                f"The first is {first['scheduler']} on {first['workload']}: {first['cause']}"
            )
        return Study(results, summary, differences, None if out is None else folder / "report.html")
