"""Gives a CSV column's numbers and dates one spelling, where the column itself shows how they are meant."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

_SPACES = " \u00a0\u202f'’"
_NUMBERS = {
    ".": re.compile(rf"[-+−]?(?:\d+|[1-9]\d{{0,2}}(?:[,{_SPACES}]\d{{3}})+)(?:\.\d+)?"),
    ",": re.compile(rf"[-+−]?(?:\d+|[1-9]\d{{0,2}}(?:[.{_SPACES}]\d{{3}})+)(?:,\d+)?"),
}
"""How a number looks, by its decimal mark."""
_AMOUNT = re.compile(r"([$€£¥]? ?)([-+−]?\d(?:.*\d)?)(\s?[%$€£¥]?)")
_NEGATIVE = re.compile(r"\((\d[\d ]*[.,][\d.,]+)\)|(\d[\d., ]*)-")
"""As accountants write it."""
_DATE = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4})(?=$| \d\d?:)")
_YEAR_FIRST = re.compile(r"^(\d{4})/(\d\d)/(\d\d)(?=$| \d\d?:)")


def in_one_spelling(columns: Sequence[Sequence[str]], notes: list[str]) -> list[list[str]]:
    columns = [[_plain(cell) for cell in column] for column in columns]
    marks = [_decimal_marks(column) for column in columns]
    # One program wrote all the columns, so those that are clear settle the others.
    of_the_file = set(_NUMBERS).intersection(*filter(None, marks))
    return [
        _with_iso_dates(_with_decimal_points(column, own & of_the_file or own, notes), notes)
        for column, own in zip(columns, marks, strict=True)
    ]


def _plain(cell: str) -> str:
    if negative := _NEGATIVE.fullmatch(cell):
        return f"-{negative[1] or negative[2]}"
    return _YEAR_FIRST.sub(r"\1-\2-\3", cell)


def _decimal_marks(column: Sequence[str]) -> set[str]:
    """Give the marks that fit all the column's numbers. None fits a column of addresses or versions."""
    numbers = {amount[2] for cell in column if (amount := _AMOUNT.fullmatch(cell))}
    return {mark for mark, pattern in _NUMBERS.items() if all(map(pattern.fullmatch, numbers))}


def _with_decimal_points(column: Sequence[str], marks: set[str], notes: list[str]) -> list[str]:
    if not marks:
        return list(column)
    amounts = {cell: amount for cell in column if (amount := _AMOUNT.fullmatch(cell))}
    if len(marks) > 1 and (unclear := next((cell for cell in amounts if "," in cell), None)):
        notes.append(
            f"In the column “{column[0][:60]}”, the comma of {unclear} may mark thousands or decimals."
        )
        return list(column)
    mark = "." if "." in marks else ","
    table = str.maketrans(dict.fromkeys(f",.{_SPACES}", "") | {mark: ".", "−": "-"})
    plain = {cell: f"{one[1]}{one[2].translate(table)}{one[3]}" for cell, one in amounts.items()}
    return [plain.get(cell, cell) for cell in column]


def _with_iso_dates(column: list[str], notes: list[str]) -> list[str]:
    dates = {cell: found for cell in column if (found := _DATE.match(cell))}
    readings = []
    for day, month in (1, 3), (3, 1):
        with suppress(ValueError):
            readings.append(
                {
                    cell: f"{date(int(found[4]), int(found[month]), int(found[day]))}{cell[found.end() :]}"
                    for cell, found in dates.items()
                }
            )
    # Dates with full stops have the day first everywhere.
    unclear = [cell for cell in dates if len({one[cell] for one in readings}) > 1 and dates[cell][2] != "."]
    if unclear:
        notes.append(
            f"In the column “{column[0][:60]}”, {unclear[0][:10]} may have the day or the month first."
        )
    if unclear or not readings:
        return column
    return [readings[0].get(cell, cell) for cell in column]
