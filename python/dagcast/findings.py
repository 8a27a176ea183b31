"""Why a comparison came out as it did, and how far to trust it. docs/verdicts.md explains the fields."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class ExpectedError:
    low: float | None  # None if no validated campaign is near
    high: float | None
    campaigns: list[str]
    runs: int
    text: str


@dataclass(frozen=True)
class Gap:
    loser: str
    time_s: float
    parts: dict[str, float]  # in seconds; they add up to the gap
    cause: str | None
    text: str


@dataclass(frozen=True)
class Gain:
    share: float | None
    is_clear: bool


@dataclass(frozen=True)
class Explanation:
    winner: str
    gaps: list[Gap]
    gains: dict[str, Gain]
    text: str


@dataclass(frozen=True)
class Trial:
    assumption: str
    change: str
    outcome: str
    leaders: list[str]
    margin: float | None


@dataclass(frozen=True)
class Robustness:
    holds: bool | None  # None if it could not be tested
    decided_by: str | None
    text: str
    trials: list[Trial] = field(repr=False)


def decode_explanation(fields: Json | None) -> Explanation | None:
    if fields is None:
        return None
    gaps = [Gap(**gap | {"parts": {part["name"]: part["time_s"] for part in gap["parts"]}}) for gap in fields["gaps"]]
    gains = {gain["change"]: Gain(gain["share"], gain["is_clear"]) for gain in fields["gains"]}
    return Explanation(
        fields["winner"], gaps, gains, " ".join([*(gap.text for gap in gaps), fields["gains_text"]]).strip()
    )


def decode_robustness(fields: Json | None) -> Robustness | None:
    return None if fields is None else Robustness(**fields | {"trials": [Trial(**trial) for trial in fields["trials"]]})
