"""Draws charts for one column of a paper, so that they can be read in grey too.

It uses nothing else of the package, since the program runs it alone: figures.py CHARTS.json FOLDER
"""

from __future__ import annotations

import io
import json
import sys
import textwrap
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Chart = dict[str, Any]

COLUMN_IN = 3.33
HEIGHT_IN = 2.3
MOST_TICKS = 7
# Letters of a tick's label or of a legend that fit across the column.
LETTERS_ACROSS = 44
# Each series differs from the others in its shape or hatching, and neighbours also in how dark they are.
COLOURS = ["#004488", "#ddaa33", "#bb5566", "#88ccee", "#000000", "#44aa99", "#aa4499"]
MARKERS = "os^DvPX*<>pdh"
DASHES = ["-", "--", "-.", (0, (3, 1, 1, 1, 1, 1))]
HATCHES = ["", "////", "....", "xxxx", "\\\\\\\\", "++", "||||", "oo"]
STYLE = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "hatch.linewidth": 0.5,
    # A dollar in a user's name is no formula.
    "text.parse_math": False,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "dagcast",
}


class PaperFigure(Figure):  # type: ignore[misc]
    """A matplotlib figure whose files have embedded fonts and no date."""

    def savefig(self, fname: Any, **options: Any) -> None:
        kind = options.get("format") or Path(str(fname)).suffix[1:].lower()
        if kind in ("pdf", "svg"):
            options.setdefault("metadata", {"CreationDate" if kind == "pdf" else "Date": None})
        with matplotlib.rc_context(STYLE):
            super().savefig(fname, **options)

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        self.savefig(text, format="svg")
        return text.getvalue()


def _columns(marks: list[dict[str, float]]) -> list[list[float]]:
    ordered = sorted(marks, key=lambda mark: mark["x"])
    return [[mark[key] for mark in ordered] for key in ("x", "y", "margin")]


def _wrapped(label: str, letters: int) -> str:
    return textwrap.fill(label.replace(",", ", ").replace(",  ", ", "), letters)


def _draw_bars(axes: Axes, chart: Chart) -> list[Any]:
    """They lie on their side, which leaves room for long names."""
    count = len(chart["series"])
    thickness = 0.8 / count
    handles = []
    for index, (series, colour, hatch) in enumerate(zip(chart["series"], cycle(COLOURS), cycle(HATCHES))):
        places, values, margins = _columns(series["marks"])
        shifted = [place + (index - (count - 1) / 2) * thickness for place in places]
        look = {"color": colour if count > 1 else "#88ccee", "hatch": hatch, "edgecolor": "black", "linewidth": 0.5}
        handles.append(axes.barh(shifted, values, thickness, xerr=margins, error_kw={"linewidth": 0.7}, **look))
        for place in {place for place, _ in chart["ticks"]} - set(places):
            axes.text(0, place + (index - (count - 1) / 2) * thickness, " n/a", va="center", fontsize=7)
    if chart["bound"]:
        places, values, _ = _columns(chart["bound"])
        ends = [[place + side for place in places] for side in (-0.5, 0.5)]
        handles.append(axes.vlines(values, *ends, color="0.35", linestyle=":", linewidth=1.2))
    labels = [_wrapped(label, LETTERS_ACROSS // 2) for _, label in chart["ticks"]]
    axes.set_yticks([place for place, _ in chart["ticks"]], labels)
    axes.set(xlabel=chart["y_label"], ylabel=chart["x_label"], ylim=(len(labels) - 0.5, -0.5))
    lines = max(count * 0.8, *(label.count("\n") + 1.5 for label in labels))
    axes.figure.set_figheight(min(9, 0.8 + 0.13 * lines * len(labels)))
    return handles


def _set_ticks(axes: Axes, ticks: list[tuple[float, str]]) -> None:
    ticks = sorted(ticks)
    places = [place for place, _ in ticks]
    # A list that doubles has its middle far below its mean.
    if places[0] > 0 and places[-1] >= 8 * places[0] and places[(len(places) - 1) // 2] < places[-1] / 3:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.set_xticks(places)
    axes.figure.draw_without_rendering()
    across = [axes.transAxes.inverted().transform(axes.transData.transform((place, 0)))[0] for place in places]
    room = max(1 / (MOST_TICKS + 1), (max(len(label) for _, label in ticks) + 1) / LETTERS_ACROSS)
    shown = [0]
    for index in range(1, len(ticks)):
        if across[index] - across[shown[-1]] >= room:
            shown.append(index)
    axes.set_xticks([places[index] for index in shown], [ticks[index][1] for index in shown])


def _draw_marks(axes: Axes, chart: Chart) -> list[Any]:
    has_lines = chart["kind"] == "lines"
    handles = []
    for series, colour, marker, dashes in zip(chart["series"], cycle(COLOURS), cycle(MARKERS), cycle(DASHES)):
        x, y, margins = _columns(series["marks"])
        look = {
            "color": colour,
            "marker": marker,
            "markersize": 3.5,
            "markeredgecolor": "black",
            "markeredgewidth": 0.4,
        }
        if has_lines:
            # A line must not bridge a setting that has no result.
            known = {place: (value, margin) for place, value, margin in zip(x, y, margins, strict=True)}
            x = sorted(place for place, _ in chart["ticks"])
            y, margins = ([known.get(place, (float("nan"), 0))[side] for place in x] for side in (0, 1))
        elif chart["name"] == "search" and series["label"] == "best":
            look["markersize"] = 6
        handles.append(axes.plot(x, y, linestyle=dashes if has_lines else "none", linewidth=1, **look)[0])
        axes.errorbar(x, y, margins, linestyle="none", color=colour, linewidth=0.7)
    if chart["bound"]:
        handles.append(axes.plot(*_columns(chart["bound"])[:2], color="0.35", linestyle=":", linewidth=1.2)[0])
    axes.set(xlabel=chart["x_label"], ylabel=chart["y_label"])
    axes.grid(axis="y", color="0.9", linewidth=0.5)
    if has_lines:
        axes.set_ylim(0, 1.04 * axes.get_ylim()[1])
        _set_ticks(axes, [(place, label) for place, label in chart["ticks"]])
    return handles


def _add_legend(axes: Axes, handles: list[Any], chart: Chart) -> None:
    labels = [series["label"] if series["marks"] else "" for series in chart["series"]] + ["lower bound"]
    named = [(handle, _wrapped(label, LETTERS_ACROSS)) for handle, label in zip(handles, labels, strict=False) if label]
    if not named:
        return
    columns = max(1, min(len(named), (LETTERS_ACROSS + 4) // (max(len(label) for _, label in named) + 5)))
    place = {
        "loc": "lower right",
        "bbox_to_anchor": (1, 1),
        "borderaxespad": 0.2,
        "columnspacing": 1,
        "handletextpad": 0.4,
    }
    # A label that starts with an underscore would be left out, so the texts are set afterwards.
    legend = axes.legend([handle for handle, _ in named], ["-"] * len(named), ncols=columns, frameon=False, **place)
    for text, (_, label) in zip(legend.get_texts(), named, strict=True):
        text.set_text(label)
    axes.figure.set_figheight(axes.figure.get_figheight() + 0.15 * (-(-len(named) // columns) - 1))


def draw(chart: Chart) -> PaperFigure:
    """One of the `charts` in the program's JSON."""
    with matplotlib.rc_context(STYLE):
        figure = PaperFigure(figsize=(COLUMN_IN, HEIGHT_IN), layout="constrained")
        axes = figure.subplots()
        axes.set_axisbelow(True)
        _add_legend(axes, (_draw_bars if chart["kind"] == "bars" else _draw_marks)(axes, chart), chart)
        return figure


def main() -> None:
    charts, folder = map(Path, sys.argv[1:])
    for chart in json.loads(charts.read_bytes())["charts"]:
        figure = draw(chart)
        for kind in ("pdf", "svg"):
            figure.savefig(folder / f"{chart['name']}.{kind}")


if __name__ == "__main__":
    main()
