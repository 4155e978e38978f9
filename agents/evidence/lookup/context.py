"""What a figure is said of: the words around it, and the headings of its row, column or section."""

from functools import lru_cache

import regex

from agents.evidence.lookup.passages import stem, words

Context = dict[str, str]
"""For each token, the closest place where it stands, such as "left", "clause" or "column"."""

CLOSE = ("left", "right", "row", "column", "clause")
_TOKEN = regex.compile(
    r"\d+(?:[.,:]\d+)*|\p{Han}+|[\p{Katakana}ー]+|[^\W\d_\p{Han}\p{Katakana}\p{Hiragana}]+"
)
_CLAUSE_END = regex.compile(r"[,;] |[，、；|()（）]| (?:and|or|but|und|oder|et|ou) ")
_CELL_END = regex.compile(r"(?<!\\)\|")
_TOPIC = regex.compile(r"\s*\|?[^|]*\||[^:：–—|]{1,40}(?:[:：]| [–—] )(?!\d\d\b)")
_COMPOUND = 10
"""A word of this many letters is also known by its end, as "Standardtarif" is by "tarif"."""


def context(before: str, after: str, **farther: str) -> Context:
    """Place the tokens of a figure's sentence or row. `farther` gives the texts around that, the closest first."""
    opening, closing = clause(before, after)
    scopes = {
        "row": tokens(topic(before)),
        "column": tokens(farther.pop("column", "")),
        "left": tokens(opening)[-3:],
        "right": tokens(closing)[:3],
        "clause": tokens(opening) + tokens(closing),
        "before": tokens(before),
        "after": tokens(after),
    } | {scope: tokens(text) for scope, text in farther.items()}
    return {token: scope for scope, found in reversed(scopes.items()) for token in found}


def clause(before: str, after: str) -> tuple[str, str]:
    return _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]


@lru_cache(maxsize=512)
def tokens(text: str) -> tuple[str, ...]:
    """Return the numbers, the stems of the words, and each Chinese character alone and with the next."""
    found = []
    for token in _TOKEN.findall(text):
        if token[0].isdigit():
            found.append(token.replace(",", "").replace(".", ""))
        elif "\u3400" <= token[0] <= "\u9fff":
            found += [token[at : at + length] for at in range(len(token)) for length in (1, 2)][:-1]
        else:
            word = "".join(words(token))
            found += [stem(word), word.removesuffix("s")[-5:]] if len(word) >= _COMPOUND else [stem(word)]
    return tuple(filter(None, found))


def topic(before: str) -> str:
    """Return the first cell of a row, or the words before the colon in "Pro: $18, 50 users"."""
    return match[0] if (match := _TOPIC.match(before)) else ""


def column_heading(header: str, before: str) -> str:
    """Return the cell of a table's header that stands over the end of `before`, which begins a row."""
    return "".join(_CELL_END.split(header)[len(_CELL_END.findall(before)) :][:1])
