"""The figures of a text: numbers with their units, years, dates and versions."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

import regex

from agents.evidence.lookup import locales
from agents.evidence.lookup.dates import Date, dates, near_digits
from agents.evidence.lookup.passages import COMMON
from agents.evidence.text.markdown import filled

_PLAIN = str.maketrans("％＄．٫٬\u00a0\u202f\u2009’０１２３４５６７８９", "%$..,   '0123456789")
_FIGURE = r"""
    (?:(?P<unit>\L<signs>)\ ?|(?P<letters>(?<!\p{Latin})\p{Latin}{1,20}+))?
    (?P<digits>
        [^\D0]\d{0,2}(?:,\d\d){0,3}(?P<group>[,.']|(?<!\p{Latin}\d+)\ )\d{3}
        (?:(?P=group)\d{3}){0,5}(?!\d)(?:(?!(?P=group))[.,]\d{1,20})?
      | \d{1,30}(?:(?:\.\d{1,20}){1,5}|(?<!\d,\d{1,30}|\d{4}(?=,\d{4})),\d{1,20}(?!,?\d))?
      | (?<![\w.)\]])\.\d{1,20})
    (?:(?P<decade>(?<=0)'?s\b|(?<=0)er\w*|(?<=0)年代)
      | [\ -]?(?P<scale>\L<scales>)(?![²³]|(?<!\p{Han})[\p{Latin}\p{Cyrillic}]|\d+\b(?<=[a-z][23])))?
    (?:(?:(?<=\p{L}{3})\.|(?<=\p{L})\ de|\ (?<=\p{L}\ )d')?[\ -]?(?P<unit>\L<units>)(?!\p{Latin}|\p{Cyrillic}|\d))?"""
_SPELT = r"""(?<!\p{Latin}|\p{Cyrillic}|\p{Greek})(?P<word>\L<words>|a(?=\ \L<scales>))
    (?:\ ?(?P<scale>\L<scales>))?(?:\ ?(?P<unit>\L<units>))?(?!\p{Latin}|\p{Cyrillic}|\p{Greek})"""
_SHARE = regex.compile(
    r"(?i)\b(?:half|hälfte|moitié)\b|半[分額价]|一半|(?<![\d.])(?P<tenths>\d(?:\.\d)?|[一二三四五六七八九]{1,2})(?:[割折]|成(?![本员功交长]))"
)
_TIME = regex.compile(
    r"""(?ix)(?P<pm>下午|晚上|午後)?(?<![\d.,]|\d:)(?P<hour>[01]?\d|2[0-4])
    (?:(?::|\ ?h\ ?)(?P<minute>[0-5]\d)(?::\d\d)?(?!\d)|(?=\ ?[ap]\.?m\b|\ Uhr)
      |\ ?[時时点](?![間间数击])(?:\ ?(?P<minute>[0-5]?\d)\ ?分|(?P<half>半))?)(?:\ ?(?:(?P<pm>p)|a)\.?m\b)?"""
)
_RANGE = regex.compile(r" ?[–—~〜-] ?| (?:to|and|or|bis|und|a|y|à|et) |[至到]|から")
_UNIT_ONLY = regex.compile(r" ?(?:\p{Latin}{0,8}|\p{Han}{1,2})\.?(?: and| und| et)? ?")
_PERIOD_AFTER = r"""(?:[\ /](?!(?:and|or|for|in|und|oder|für|et|ou|pour)\ )\p{L}+){0,3}?
    (?:\ (?:per|an?|each|pro|je|im|par|(?:pro|je)\ \p{L}+\ und)\ |\ ?/\ ?)(?P<name>\L<periods>)(?!\p{Latin}|[\ -]\d)"""
_PERIOD_BEFORE = regex.compile(r"(?:[毎每](?P<name>\p{Han}|分钟|小时)|(?P<name>[月年])額) ?$")
_NOUN = regex.compile(
    r"[ -]?((?![走是的和就也还都到在])[\p{Han}\p{Katakana}\p{Hangul}])"
    r"|[ -](?!each|\w+ly\b|\w+=)([\p{L}\p{M}]{4}|\p{Lu}{2})"
)


@dataclass(frozen=True, slots=True)
class Figure:
    start: int
    end: int
    kind: Literal["number", "year", "decade", "date", "time", "version", "name", "word"]
    """A name has digits in it, as H100 has. A word is a number that is spelt out. A time is in minutes."""
    values: tuple[float, ...] = ()
    """What it may stand for: "5m" is five million or five metres."""
    digits: str = ""
    """As they are written."""
    precision: float = 0
    """The place value of the last digit, as a share of the value."""
    scale: float = 1
    """What a word such as "million" multiplied it by."""
    unit: str = ""
    """The sign of a currency, or "%"."""
    noun: str = ""
    """The first letters of what it counts, or the letters of a name."""
    measure: tuple[str, float] | None = None
    """What a unit such as "km" measures, and its size."""
    days: tuple[Date, ...] = ()
    period: float = 0
    """For a rate such as "$9 per host per month", its period in seconds."""

    @property
    def is_money(self) -> bool:
        return self.unit not in ("", "%")

    @property
    def dimension(self) -> str:
        """What it can be added to or compared with: a currency, "%", "length" and so on, or "" for a count."""
        if self.kind == "year" and 1900 <= self.values[0] <= 2100:  # "1200 passed" holds no year.
            return "year"
        return self.unit or (self.measure[0] if self.measure else "")

    @property
    def family(self) -> str:
        """What sort of figure it is, whatever its unit."""
        if self.kind in ("date", "time", "version", "name") or self.dimension in ("%", "year", "duration"):
            return self.kind if self.kind in ("date", "time", "version", "name") else self.dimension
        return "money" if self.unit else "measure" if self.measure else "count"

    @property
    def size(self) -> float:
        """The size of its unit of measure."""
        return self.measure[1] if self.measure else 1


def figures(text: str, language: str | None = None) -> list[Figure]:
    """Read the figures in order. `language` is needed where `text` is too short a part of a whole to tell."""
    language = locales.language_of(text) if language is None else language
    text = text.translate(_PLAIN)
    found = [Figure(start, end, "date", days=days) for start, end, days in dates(text)]
    found += map(_share, _SHARE.finditer(text))
    times = near_digits(_TIME, filled(text, [(one.start, one.end) for one in found], "\0"))
    found += [_time(match) for match in times if not (language == "de" and match[0].endswith("am"))]
    text = filled(text, [(one.start, one.end) for one in found], "\0")
    mark = locales.decimal_mark(language)
    numbers = [_number(match, mark) for match in near_digits(_digits_pattern(), text)]
    rest = filled(text, [(number.start, number.end) for number in numbers], "\0")
    numbers += [_word(match, language) for match in _words_pattern(language).finditer(rest)]
    joined: list[Figure] = []
    for figure in sorted(numbers, key=lambda figure: figure.start):
        if not figure.unit and figure.kind != "name":
            figure = _with_noun(figure, text)
        figure = replace(figure, period=_period(figure, text))
        joined[-1:] = _joined(joined[-1], figure, text) if joined else [figure]
    return sorted(found + joined, key=lambda figure: figure.start)


@lru_cache(maxsize=256)
def period_in(heading: str) -> float:
    """Return the seconds of the period that a heading such as "Price per user per month" names, or 0."""
    named = _period_pattern().search(heading[:100])
    return locales.periods().get(named["name"].lower(), 0) if named else 0


def _number(match: regex.Match[str], decimal_mark: str) -> Figure:
    digits, letters = match["digits"], (match["letters"] or "").lower()
    unit = locales.units().get((match["unit"] or "").lower(), "")
    if (digits.count(".") > 1 and not match["group"]) or (letters == "v" and "." in digits):
        return Figure(*match.span(), "version", digits=digits)
    readings = _readings(digits, match["group"] or "", decimal_mark)
    values = tuple(map(float, readings))
    if unit not in ("", "%") and not match["scale"]:  # "6.450 €" is far more often a grouped number.
        readings.sort(key=len)
        values = tuple(map(float, readings))
    if letters and letters != "x":
        return Figure(*match.span(), "name", values, digits, noun=letters)
    if match["decade"] and len(digits) in (2, 4):
        values = (values[0], values[0] + 1900) if len(digits) == 2 else values
        return Figure(*match.span(), "decade", values, digits)
    if regex.fullmatch(r"(?:1\d|2[01])\d\d", match[0]):
        return Figure(*match.span(), "year", values, digits)
    precision = 10.0 ** -len(readings[0].partition(".")[2]) / (values[0] or 1)
    word = (match["scale"] or "").lower()
    scale = locales.scales().get(word, 1)
    may_be_unit = scale < 1 or (0 < len(word) <= 3 and word.isascii() and not unit)  # "5m" may be metres.
    if match["scale"] == "m" and not unit and " m" in match[0]:
        return Figure(
            *match.span(), "number", (*values, values[0] * scale), digits, precision, measure=("length", 1)
        )
    values = (*(value * scale for value in values), *(values if may_be_unit else ()))
    return Figure(*match.span(), "number", values, digits, precision, scale, unit)


def _readings(digits: str, group: str, decimal_mark: str) -> list[str]:
    """Return the number as Python writes it. "12.400" has two readings if the decimal mark is not known."""
    grouped = digits.replace(group, "").replace(",", ".")
    if group not in (".", ",") or len(regex.findall(r"\D", digits)) > 1:
        return [grouped]
    fraction = digits.replace(",", ".")
    if decimal_mark:
        return [fraction if group == decimal_mark else grouped]
    return [grouped, fraction] if group == "," or digits.endswith("00") else [fraction, grouped]


def _word(match: regex.Match[str], language: str) -> Figure:
    count = locales.number_words(language).get(match["word"].lower(), 1)
    value = count * locales.scales().get((match["scale"] or "").lower(), 1)
    unit = locales.units().get((match["unit"] or "").lower(), "")
    return Figure(*match.span(), "word", (value,), precision=1 / (count or 1), unit=unit)


def _share(match: regex.Match[str]) -> Figure:
    """Read "half", and the tenths of 4割, 3成 and 八五折, as percentages."""
    tenths = (match["tenths"] or "5").translate(str.maketrans("一二三四五六七八九", "123456789", "."))
    return Figure(*match.span(), "word", (float(tenths.ljust(2, "0")),), unit="%")


def _time(match: regex.Match[str]) -> Figure:
    """Read "14:05", "2 pm" and "14時半". "1 h 25" may be a time of day or a duration, and has one value as both."""
    hour, minute = int(match["hour"]), 30 if match["half"] else int(match["minute"] or 0)
    hours = [hour % 12 + 12] if match["pm"] else [hour]
    if len(match["hour"]) == 1 and not match["pm"] and match[0][-1] not in "mM":
        hours.append(hour + 12)
    values = tuple(60.0 * each + minute for each in hours)
    return Figure(*match.span(), "time", values, match[0], measure=("duration", 60))


def _with_noun(figure: Figure, text: str) -> Figure:
    measure = _measures_pattern().match(text, figure.end)
    if measure and measure[1] not in COMMON:  # "To" is a terabyte in French.
        name = measure[1].lower()
        figure = replace(figure, noun=name[:4], measure=locales.measures().get(name))
        return replace(figure, kind="number") if figure.kind == "year" and figure.size < 1 else figure
    noun = _NOUN.match(text, figure.end)
    letters = (noun[1] or noun[2]).lower() if noun and not regex.search(r"[.,]\d\d$", figure.digits) else ""
    return figure if letters in locales.currency_stems() else replace(figure, noun=letters)


def _period(figure: Figure, text: str) -> float:
    before = text[max(0, figure.start - 6) : figure.start]
    named = _period_pattern().match(text, figure.end) or _PERIOD_BEFORE.search(before)
    return locales.periods().get(named["name"].lower(), 0) if named else 0


def _joined(first: Figure, second: Figure, text: str) -> list[Figure]:
    """Read "1億2000万" as one figure. In "$3–5 million" and "1620–21", one end says what the other leaves out."""
    if not (first.values and second.values) or "name" in (first.kind, second.kind):
        return [first, second]
    low, high, gap = first.values[0], second.values[0], text[first.end : second.start]
    if not gap and text[first.end - 1] == "m" and second.noun == "s":  # A tool's "17m52s".
        return [replace(second, start=first.start, values=(60 * first.values[-1] + high,), precision=0)]
    if (
        first.dimension == second.dimension == "duration"
        and first.size == 60 * second.size
        and _UNIT_ONLY.fullmatch(gap)
    ):
        total = 60 * first.values[-1] + high
        return [replace(second, start=first.start, values=(total,), precision=1 / (total or 1), scale=1)]
    continues = gap in (" ", " and ") if first.kind == second.kind == "word" else not gap
    if continues and text[first.end - 1].isalpha() and high < low * first.precision:
        whole = replace(first, end=second.end, values=(low + high,), unit=first.unit or second.unit)
        return [replace(whole, precision=high * second.precision / (low + high), noun=second.noun)]
    if first.kind == "year" and len(second.digits) == 2 and gap in ("–", "-", "/") and not second.unit:
        return [first, replace(second, kind="year", values=(low + (high - low) % 100,), precision=0)]
    if not (first.kind == second.kind == "number" and _RANGE.fullmatch(gap)):
        return [first, second]
    if first.unit and second.noun:  # "$900 and 74 days" is no range.
        return [first, second]
    if not first.unit or len(gap) < 4:
        second = replace(second, unit=second.unit or first.unit)
    if first.scale == 1 and low * second.scale < high:
        first = replace(first, values=(low * second.scale, *first.values))
    return [replace(first, unit=first.unit or second.unit, noun=second.noun, measure=second.measure), second]


@cache
def _digits_pattern() -> regex.Pattern[str]:
    units = locales.units()
    signs = [name for name in units if units[name] == "%" or regex.match(r"\p{ASCII}{0,3}$|\p{Sc}", name)]
    pattern = _FIGURE.replace(r"\L<signs>", r"(?:(?<!\p{Latin})|(?=\p{Sc}))\L<signs>")
    return regex.compile(pattern, regex.I | regex.X, signs=signs, scales=locales.scales(), units=units)


@cache
def _measures_pattern() -> regex.Pattern[str]:
    return regex.compile(r"[ -]?(\L<names>)(?!\p{Latin}|\p{Cyrillic})", regex.I, names=locales.measures())


@cache
def _period_pattern() -> regex.Pattern[str]:
    return regex.compile(_PERIOD_AFTER, regex.I | regex.X, periods=locales.periods())


@cache
def _words_pattern(language: str) -> regex.Pattern[str]:
    scales = [word for word in locales.scales() if len(word) > 3 or not word.isascii()]
    words = locales.number_words(language)
    return regex.compile(_SPELT, regex.I | regex.X, words=words, scales=scales, units=locales.units())
