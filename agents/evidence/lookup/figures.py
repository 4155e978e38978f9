"""The figures of a text, and when two of them are the same figure."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

from agents.evidence.lookup.dates import Date, dates
from agents.evidence.text.markdown import filled


def _counted(words: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + step * index for index, word in enumerate(words.split())}


_CARDINALS = (
    _counted("zero one two three four five six seven eight nine ten eleven twelve thirteen", 0)
    | _counted("fourteen fifteen sixteen seventeen eighteen nineteen", 14)
    | _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
)
_ORDINALS = (
    _counted("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth", 1)
    | _counted("thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth", 13)
    | _counted("thirtieth fortieth fiftieth sixtieth", 30, 10)
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7}
_SCALES |= {"billion": 1e9, "trillion": 1e12}
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "mln": 1e6, "b": 1e9, "bn": 1e9, "t": 1e12, "tn": 1e12}
_UNITS = {"percent": "%", "per cent": "%", "pct": "%", "usd": "$", "dollar": "$", "eur": "€", "euro": "€"}
_UNITS |= {"gbp": "£", "jpy": "¥", "yen": "¥"}
_SCALE = "|".join(_SCALES)
_ONES = "|".join([*list(_CARDINALS)[1:10], *list(_ORDINALS)[:9]])
_WORD = rf"(?:(?:{'|'.join(list(_CARDINALS)[20:])})[ -](?:{_ONES})|{'|'.join(_ORDINALS | _CARDINALS)})\b"
_OPENINGS = "|".join(dict.fromkeys(word[:3] for word in _CARDINALS | _ORDINALS))
_FIGURE = re.compile(
    rf"""(?=[\d$€£¥₹]|\.\d|\b(?:{_OPENINGS}|usd|eur|gbp|jpy|half|a\ |v\d))
    (?:(?P<currency>[$€£¥₹]|\b(?:USD|EUR|GBP|JPY))\ ?|(?<![^\W_]))(?:
      v?(?P<version>\d{{1,9}}(?:\.\d{{1,9}}){{2,5}}|(?<=v)\d{{1,9}}\.\d{{1,9}})(?!,?\d)
    | (?P<digits>\d{{1,3}}(?:(?:,\d\d){{0,3}}[,\u00a0\u202f\u2009'’]\d{{3}}(?!\d)){{1,6}}(?:\.\d{{1,20}})?
        |\d{{1,30}}(?:\.\d{{1,20}}|,\d\d?(?![\d,]))?(?:e[+-]?\d\d?\b)?|(?<![.)\]])\.\d{{1,20}})
      (?:[\s-]?(?P<scale>(?:{_SCALE})\b)|\ ?(?P<short>{"|".join(_SHORT_SCALES)})\b|(?P<decade>['’]?s\b))?
    | (?P<words>(?:{_WORD}|(?:half\ )?a(?=\ (?:{_SCALE})))
        (?:[ -](?:{_SCALE})\b(?:(?:\ and)?\ {_WORD})?){{0,6}})
    )(?:[\ \u00a0\u202f-]?(?P<unit>[%€]|(?:{"|".join(map(re.escape, _UNITS))})(?=s?\b))(?!\d))?""",
    re.IGNORECASE | re.VERBOSE,
)
_HEDGE = re.compile(
    r"(?:(?P<above>over|more than|above|at least|exceed\w*|upwards of|>)"
    r"|(?P<below>under|less than|fewer than|below|nearly|almost|up to|<)"
    r"|about|around|roughly|approx\w*\.?|some|circa|close to|estimated|[~≈])[\s*_]*$",
    re.IGNORECASE,
)
_VERSIONED = re.compile(r"(?:\b[vV]ersion|\b[rR]elease|[a-z,] [A-Z]\w+|^\W*[A-Z]\w+(?<!About)(?<!Around)) $")
_RANGE = re.compile(r" ?[–—-] ?| to | and | or ")


@dataclass(frozen=True, slots=True)
class Figure:
    start: int
    end: int
    kind: Literal["number", "year", "date", "version"]
    values: tuple[float, ...] = ()
    """What it may stand for: "5m" is five metres or five million."""
    step: float = 0
    """The place value of its last digit, as a share of its value."""
    unit: str = ""
    digits: str = ""
    """Empty when it is spelt in words."""
    days: tuple[Date, ...] = ()
    partner: float | None = None
    """The other end of a range or a score."""


def figures(text: str) -> list[Figure]:
    found = [Figure(start, end, "date", days=tuple(days)) for start, end, days in dates(text)]
    numbers: list[Figure] = []
    for match in _FIGURE.finditer(filled(text, [(date.start, date.end) for date in found], "\0")):
        figure = _figure(match)
        if numbers and _RANGE.fullmatch(text, numbers[-1].end, figure.start):
            numbers[-1], figure = _range(numbers[-1], figure, _SCALES.get((match["scale"] or "").lower(), 1))
        numbers.append(figure)
    return sorted(found + numbers, key=lambda figure: figure.start)


def _figure(match: re.Match[str]) -> Figure:
    unit = (match["currency"] or match["unit"] or "").lower()
    unit = _UNITS.get(unit, unit)
    if version := match["version"]:
        grouped = re.fullmatch(r"\d{1,3}(\.\d{3})+", version)
        values: tuple[float, ...] = (float(version.replace(".", "")),) if grouped else ()
        return Figure(*match.span(), "version", values, digits=version)
    if match["words"]:
        value, last = _spelt(match["words"].casefold())
        return Figure(*match.span(), "number", (value,), last / (value or 1), unit)
    digits = re.sub(r"[,\s'’]", "", re.sub(r",(?=\d\d?$)", ".", match["digits"]))
    value = float(digits)
    if re.fullmatch(r"(?:1\d|2[01])\d\d(?:['’]?s)?", match[0]):
        return Figure(*match.span(), "year", (value,), unit="decade" * bool(match["decade"]), digits=digits)
    step = 10.0 ** -len(digits.partition(".")[2]) / (value or 1)
    values = (value * _SCALES.get((match["scale"] or "").casefold(), 1),)
    if short := match["short"]:
        values = (value * _SHORT_SCALES[short.casefold()], *values * (len(short) == 1 and not unit))
    elif match["decade"] and len(digits) == 2:
        values += (1900 + value,)
    return Figure(*match.span(), "number", values, step, unit, digits)


def _spelt(words: str) -> tuple[float, float]:
    """The value, and the place value of its last word."""
    total, group, last = 0.0, 0.0, 1.0
    for word in re.split("[ -]", words):
        last = _SCALES.get(word, 1)
        if last > 100:
            total, group = total + (group or 1) * last, 0
        elif last > 1:
            group = (group or 1) * last
        else:
            group += 0.5 if word == "half" else _CARDINALS.get(word, _ORDINALS.get(word, 0))
    return total + group, last


def _range(low: Figure, high: Figure, scale: float) -> tuple[Figure, Figure]:
    """In "3–5 million" and "2019–20", one end says for both what the other leaves out."""
    if low.kind == "year" and len(high.digits) == 2 and not high.unit:
        return low, replace(high, values=(*high.values, low.values[0] // 100 * 100 + high.values[0]))
    if low.kind == high.kind == "number":
        low, high = replace(low, partner=high.values[0] / scale), replace(high, partner=low.values[0])
    if scale > 1 and low.kind == "number" and low.values[0] * scale < high.values[0]:
        low = replace(low, values=(low.values[0] * scale, *low.values))
    return low, high


def bounds(claim: Figure, text: str) -> list[tuple[float, float]]:
    """The values that this figure of `text` honestly stands for."""
    before = text[max(0, claim.start - 24) : claim.start]
    hedge = _HEDGE.search(before)
    if claim.unit == "decade":
        return [(claim.values[0], claim.values[0] + 9)]
    named = "." in claim.digits and not claim.unit and claim.end - claim.start == len(claim.digits)
    exact = (claim.kind == "year" and not hedge) or (named and not hedge and bool(_VERSIONED.search(before)))
    ranges = []
    for value in claim.values:
        step = 0.0 if exact else value * claim.step
        if not exact and value and "." not in claim.digits:
            whole = f"{value:.0f}"
            zeros = 10.0 ** (len(whole) - len(whole.rstrip("0")))
            # With no "about", 1,200 may stand for 1,234, but 20 does not stand for 24.
            step = max(step, zeros if hedge else min(zeros, value / 10) if value >= 1000 else 0)
        below, above = (step if hedge and hedge[side] else step / 2 for side in ("below", "above"))
        if hedge and hedge["above"]:
            below = 0
        ranges.append((value - below - value * 1e-12, value + above + value * 1e-12))
    return ranges


def same(claim: Figure, ranges: list[tuple[float, float]], found: Figure) -> bool:
    """Whether `found` backs `claim`, whose `bounds` are `ranges`. Dates are compared by their parts."""
    if found.kind == "date":
        return any(
            day.year in claim.values or (claim.unit == "decade" and 0 <= day.year - claim.values[0] < 10)
            for day in found.days
            if day.year
        )
    if "version" in (claim.kind, found.kind) and not (claim.values and found.values):
        return "." in claim.digits and f"{found.digits}.".startswith(claim.digits.removesuffix(".0") + ".")
    if claim.unit and found.unit and claim.unit != found.unit:
        return False
    if any(math.isclose(a, b, rel_tol=1e-12) for a in claim.values for b in found.values):
        return True
    if (found.kind == "year" and claim.unit != "decade") or (claim.unit == "%") != (found.unit == "%"):
        return False
    return any(low <= value <= high for low, high in ranges for value in found.values)
