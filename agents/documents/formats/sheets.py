"""A workbook's sheets as tables. A long sheet takes several pages, each under its header."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import openpyxl  # type: ignore[import-untyped]
from openpyxl.utils import range_boundaries  # type: ignore[import-untyped]
from openpyxl.utils.escape import unescape  # type: ignore[import-untyped]

from agents.documents.formats.cells import cell_text
from agents.documents.formats.layout import cut_into_pages, table_row
from agents.documents.formats.office import Package, attribute, plain_text
from agents.documents.pages import Page

MAX_SHEET_PAGES = 100
"""A huge sheet must leave room for those after it."""
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def pages(body: bytes, package: Package, notes: list[str]) -> Iterator[Page]:
    # openpyxl gives either the formulas or their saved results.
    values, formulas = (
        openpyxl.load_workbook(io.BytesIO(body), read_only=True, data_only=results, keep_links=False)
        for results in (True, False)
    )
    relations = package.relations(package.main)
    entries = {entry.get("name"): entry for entry in package.root.iterfind("{*}sheets/{*}sheet")}
    for sheet, with_formulas in zip(values.worksheets, formulas.worksheets, strict=True):
        part = relations[attribute(entries[sheet.title], "id")].target
        rows = _rows(sheet, with_formulas, _merged_downwards(package.read(part)))
        hidden = "" if sheet.sheet_state == "visible" else "(This sheet is hidden.)\n"
        for count, text in enumerate(cut_into_pages(rows, repeat_header=True)):
            if count == MAX_SHEET_PAGES and sheet is not values.worksheets[-1]:
                notes.append(f"The sheet {sheet.title} is too long: only its start can be read here. Say so.")
                break
            yield Page(hidden + text, sheet.title)
        comments = [
            f"Comment on {comment.get('ref')}: {plain_text(comment)}"
            for name in package.related(part, "comments")
            for comment in package.xml(name).iterfind(".//{*}comment")
        ]
        if comments:
            yield from (Page(text, sheet.title) for text in cut_into_pages(comments))


def _merged_downwards(sheet_xml: bytes) -> dict[int, list[tuple[int, int]]]:
    """By first row, the column and the last row of each merged cell. openpyxl's fast reader does not give them."""
    merged = defaultdict(list)
    for cells in _MERGED.findall(sheet_xml):
        column, first, _, last = range_boundaries(cells.decode())
        merged[first].append((column - 1, last))
    return merged


def _rows(sheet: Any, with_formulas: Any, merged: dict[int, list[tuple[int, int]]]) -> Iterator[str]:
    # Many programs state a sheet's size wrongly.
    sheet.reset_dimensions()
    with_formulas.reset_dimensions()
    carried: dict[int, tuple[str, int]] = {}
    for number, (row, formulas) in enumerate(zip(sheet.rows, with_formulas.rows, strict=True), start=1):
        cells = list(map(_cell, row, formulas))
        for column, last in merged.get(number, ()):
            # A label holds for each of its rows. A number that was repeated would be counted twice.
            if column < len(cells) and not isinstance(row[column].value, int | float):
                carried[column] = cells[column], last
        if any(cells):
            carried = {column: cell for column, cell in carried.items() if cell[1] >= number}
            for column, (text, _) in carried.items():
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
            yield table_row(cells)


def _cell(cell: Any, formula: Any) -> str:
    if cell.value is None:
        # A formula whose result is empty text has the type "str".
        if formula.data_type == "f" and cell.data_type != "str":
            return f"{getattr(formula.value, 'text', formula.value)} (no saved result)"
        return ""
    if isinstance(cell.value, str):
        return str(unescape(cell.value))
    return cell_text(cell.value, cell.number_format or "General")
