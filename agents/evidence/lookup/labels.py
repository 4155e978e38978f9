"""What a figure is said of: the words around it, and the headings of its row, column or section."""

import re

from agents.evidence.lookup.passages import stem, words

Labels = dict[str, float]
"""For the stem of each word, how closely it is tied to the figure, up to 1."""

PERIOD = re.compile(
    r"year|annual|month|/mo|week|da(?:y|ily)|hour|minute|second|jahr|jähr|monat|woche|\btag|täg|stunde|sekunde"
    r"|\ban(?:s|née|nuel)?\b|mois|mensuel|semaine|jour|heure|año|\bmes|[年月週周日天時时秒]",
    re.I,
)
_PRICE = re.compile(r"cost|price|kost|preis|cout|prix|p[ae]r$|[每額额]")
_CLAUSE_END = re.compile(r"[,;] |[，、；|()（）]| (?:and|or|but|und|oder|et|ou) ")
_CELL_END = re.compile(r"(?<!\\)\|")
_TOPIC = re.compile(r"\s*\|[^|]*\||[^:：–—|]{1,40}(?:[:：]| [–—] )(?!\d\d\b)")
_AFTER_LAST_DIGIT = re.compile(r"\d(\D+)$")
_BESIDE, _IN_CLAUSE, _IN_SENTENCE = 1.0, 0.7, 0.3
_FULL_WORD = 5
"""A word with fewer letters than this is more likely to be an article or a preposition, and counts for less."""


def labels(before: str = "", after: str = "", heading: str = "") -> Labels:
    """Weigh the words of a figure's sentence or row. `heading` is what stands over it."""
    opening, closing = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
    if not words(closing) and (earlier := _AFTER_LAST_DIGIT.search(before)):
        # In "Pro is $18 per host and Basic is $9", both are per host.
        heading += " " + _CLAUSE_END.split(earlier[1])[0]
    scopes = [
        (words(f"{before} {after}"), _IN_SENTENCE),
        (words(f"{opening} {closing}"), _IN_CLAUSE),
        (_telling(opening)[-2:] + _telling(closing)[:2] + words(f"{topic(before)} {heading}"), _BESIDE),
    ]
    return {stem(word): tie * _weight(word) for scope, tie in scopes for word in scope if stem(word)}


def topic(before: str) -> str:
    """Return the first cell of a row, or the words before the colon in "Pro: $18, 50 users"."""
    return match[0] if (match := _TOPIC.match(before)) else ""


def column_heading(header: str, before: str) -> str:
    """Return the cell of a table's header that stands over the end of `before`, which begins a row."""
    return "".join(_CELL_END.split(header)[len(_CELL_END.findall(before)) :][:1])


def fit(claimed: Labels, found: Labels) -> float:
    """Measure how much of what is said of one figure is said of the other."""
    return sum(min(tie, found.get(word, 0)) for word, tie in claimed.items())


def lead(claimed: Labels, one: Labels, other: Labels) -> float:
    """Measure how much of what is claimed is tied more closely to `one` than to `other`."""
    return sum(max(0, min(tie, one.get(word, 0)) - other.get(word, 0)) for word, tie in claimed.items())


def _telling(text: str) -> list[str]:
    return list(filter(stem, words(text)))


def _weight(word: str) -> float:
    # A page says "costs" and "a month" once for several prices, and hiragana is mostly grammar.
    if _PRICE.match(word) or PERIOD.match(word) or "\u3040" <= word < "\u30a0":
        return 0.1
    return 0.5 if "\u30a0" <= word <= "\u9fff" else min(1, len(word) / _FULL_WORD)
