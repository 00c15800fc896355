"""A row's cells as HTML. A large report has a quarter of a million, which is too many for a template's macro."""

from collections.abc import Sequence
from html import escape

from markupsafe import Markup

from kafka_tenancy.costs.report.tables import Cell, Figure, Link, text_of


def _content(cell: Cell) -> str:
    if isinstance(cell, Link):
        return f'<a href="#{escape(cell.anchor)}">{escape(cell.text)}</a>'
    return escape(text_of(cell))


def cells_markup(cells: Sequence[Cell]) -> Markup:
    """End tags are optional here, and would be a fifth of the file."""
    name, *others = cells
    rest = (("<td>" if isinstance(cell, Figure) else "<td class=text>") + _content(cell) for cell in others)
    return Markup(f"<th scope=row>{_content(name)}{''.join(rest)}")
