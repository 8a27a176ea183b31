"""How results look in a notebook."""

import base64
import io
from collections.abc import Iterable
from html import escape

from dagcast.paper import Paper

MOST_ROWS = 30


def _row(cells: Iterable[str], tag: str) -> str:
    # A notebook would read the text between two dollars as a formula.
    texts = (escape(cell).replace("$", "<span>$</span>") for cell in cells)
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts) + "</tr>"


def facts(rows: Iterable[tuple[str, str | None]]) -> str:
    """Those without a text are left out."""
    return "<table>" + "".join(_row((name, text), "td") for name, text in rows if text) + "</table>"


def quantity(value: float | None, unit: str) -> str:
    return "unknown" if value is None else f"{value:.4g} {unit}"


def page(rows: Iterable[tuple[str, str | None]], paper: Paper) -> str:
    """The facts, and then the first table and the first figure."""
    html = facts(rows)
    if paper._tables:
        heading, *body = paper._tables[0]["cells"]
        rest = [[f"and {len(body) - MOST_ROWS} more rows"]] if len(body) > MOST_ROWS else []
        html += f"<table>{_row(heading, 'th')}{''.join(_row(cells, 'td') for cells in body[:MOST_ROWS] + rest)}</table>"
    if paper._charts:
        image = io.BytesIO()
        paper.figure().savefig(image, format="svg")
        html += f'<img width="480" src="data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}">'
    return html
