"""From the program's JSON to results."""

from collections.abc import Callable
from typing import Any

from dagcast.results import (
    Comparison,
    CostShare,
    CriticalPath,
    MemoryResult,
    Requests,
    Result,
    Verdict,
    WorkerResult,
    frame,
)

Json = dict[str, Any]
# As in a study's differences.csv.
_DIFFERENCE = {"to": "scheduler", "mean": "difference", "low": "difference_low", "high": "difference_high"}
_METRICS = {"makespan": "s", "energy": "j"}


def _named(document: Json, with_names: Callable[[str], str]) -> Json:
    return {
        "platform": with_names(document["platform"]),
        "workload": with_names(document["workload"]),
        "warnings": [with_names(warning) for warning in document["warnings"]],
    }


def decode_result(document: Json, with_names: Callable[[str], str]) -> Result:
    fields = {key: value for key, value in document.items() if key != "format"}
    fields |= _named(document, with_names) | {
        "critical_path": CriticalPath(**document["critical_path"]),
        "cost_share": CostShare(**document["cost_share"]),
        "requests": document["requests"] and Requests(**document["requests"]),
        "workers": [WorkerResult(**worker) for worker in document["workers"]],
        "memories": [MemoryResult(**memory) for memory in document["memories"]],
    }
    return Result(**fields)


# The names are those of a study's summary.csv.
def _summary_row(entry: Json) -> Json:
    row = {key: entry[key] for key in ("scheduler", "scheduler_code", "eviction")}
    for metric, unit in _METRICS.items():
        series = entry[f"{metric}_{unit}"] or {}
        row[f"{metric}_{unit}"] = series.get("mean")
        row |= {f"{metric}_{end}_{unit}": series.get(end) for end in ("low", "high")}
        row[f"{metric}_rank"] = series.get("rank")
    row |= {key: value for key, value in entry.items() if key not in row and not isinstance(value, dict | list)}
    return row | {f"cost_share.{source}": share for source, share in entry["cost_share"].items()}


def decode_comparison(document: Json, with_names: Callable[[str], str]) -> Comparison:
    runs: list[object] = [
        {
            "scheduler": entry["scheduler"],
            "seed": document["seed"] + index,
            "makespan_s": makespan_s,
            "energy_j": entry["energy_j"] and entry["energy_j"]["runs"][index],
        }
        for entry in document["schedulers"]
        for index, makespan_s in enumerate(entry["makespan_s"]["runs"])
    ]
    return Comparison(
        **_named(document, with_names),
        makespan_verdict=Verdict(**document["makespan_verdict"]),
        energy_verdict=Verdict(**document["energy_verdict"]),
        power_is_estimate=document["power_is_estimate"],
        summary=frame([_summary_row(entry) for entry in document["schedulers"]]),
        results=frame(runs),
        differences=frame(
            [{_DIFFERENCE.get(key, key): cell for key, cell in row.items()} for row in document["differences"]]
        ),
    )
