"""A result's figures and tables."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dagcast.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _named(items: list[dict[str, Any]], name: str | None, kind: str) -> dict[str, Any]:
    for item in items:
        if name in (None, item["name"]):
            return item
    raise InputError(f"there is no {kind} {name!r}; there are: {', '.join(item['name'] for item in items) or 'none'}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Paper:
    """Without a name, each call gives the first."""

    _charts: list[dict[str, Any]] = field(default_factory=list, repr=False)
    _tables: list[dict[str, Any]] = field(default_factory=list, repr=False)

    @property
    def figure_names(self) -> list[str]:
        return [chart["name"] for chart in self._charts]

    @property
    def table_names(self) -> list[str]:
        return [table["name"] for table in self._tables]

    def figure(self, name: str | None = None) -> Figure:
        """A new matplotlib figure, one column wide, to restyle and save."""
        # matplotlib is slow to import.
        from dagcast.figures import draw

        return draw(_named(self._charts, name, "figure"))

    def latex(self, name: str | None = None) -> str:
        """A tabular, for the package booktabs."""
        return str(_named(self._tables, name, "table")["latex"])

    def markdown(self, name: str | None = None) -> str:
        return str(_named(self._tables, name, "table")["markdown"])
