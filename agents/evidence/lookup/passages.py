"""A text cut into passages, and how well each of them matches a sentence."""

import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import accumulate, pairwise

_BREAK = re.compile(r"\n+|(?<=[^\sA-Z.][.!?])\s+(?=[A-ZÀ-ÞА-Я\"“]|\d+\.\d)|(?<=[。！？])")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
"""A Chinese or Japanese character counts as a word."""
_SILENT = re.compile("[\u0300-\u036f'’\u00ad]")
_OMISSION = re.compile(r"\[[^\[\]]{0,60}\]|\.\.\.|\. \. \.|…|\ue000+")
COMMON = frozenset(
    _WORD.findall(
        "a an the of in on at to for from by with and or as is are was were be been has have had it its "
        "he she his her they their this that which who also but not than after about into"
    )
)
_EVERYWHERE = 200
"""A word in more passages than this does not tell them apart."""
_NEIGHBOUR = 0.35
"""What a word counts for in the passage before or after."""
_GAP = 400
"""The most letters that an ellipsis may stand for."""


def words(text: str) -> list[str]:
    return _WORD.findall(_SILENT.sub("", unicodedata.normalize("NFKD", text.casefold())))


def stem(word: str) -> str:
    """Return how a word begins, or "" for one that tells nothing."""
    return "" if word in COMMON else word.removesuffix("s")[:5]


def stems(text: str) -> set[str]:
    return set(map(stem, words(text))) - {""}


class Passages:
    """Each index is built when it is first needed."""

    def __init__(self, text: str) -> None:
        self.text = text

    def index(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def span(self, index: int) -> tuple[int, int]:
        return self._starts[index], self._starts[index + 1]

    def passage(self, position: int) -> str:
        """Return the passage that holds `position`. A long one is shown from a little before it."""
        start, end = self.span(self.index(position))
        return self.text[max(start, position - 200) : end]

    def scores(self, sentence: str) -> defaultdict[int, float]:
        """For each passage, the share of the sentence's words that it holds. Rare words weigh more."""
        scores, count = defaultdict[int, float](float), len(self._starts)
        holders = [self._holders.get(stem, set()) for stem in sorted(stems(sentence))]
        holders = [passages for passages in holders if len(passages) <= _EVERYWHERE]
        weights = [math.log(1 + count / (len(passages) or 2)) for passages in holders]
        total = sum(weights)
        for passages, weight in zip(holders, weights, strict=True):
            for index in {index + step for index in passages for step in (-1, 0, 1)}:
                if 0 <= index < count - 1:
                    scores[index] += weight / total * (1 if index in passages else _NEIGHBOUR)
        return scores

    def closest(self, sentence: str) -> str:
        scores = self.scores(sentence)
        return self.passage(self._starts[max(scores, key=scores.__getitem__)]) if scores else ""

    def quotation(self, quoted: str) -> str | None:
        """The passage with these words in this order. An ellipsis or [brackets] may stand for a gap."""
        text, starts = self._letters
        opening, *rest = [part for raw in _OMISSION.split(quoted) if (part := "".join(words(raw)))] or [""]
        first = text.find(opening)
        while first >= 0:
            end = first + len(opening)
            for part in rest:
                if (at := text.find(part, end, end + _GAP + len(part))) < 0:
                    break
                end = at + len(part)
            else:
                begin = bisect_right(starts, first) - 1
                stop = min(max(bisect_left(starts, end), begin + 1), begin + 4)
                return self.text[self._starts[begin] : self._starts[stop]]
            first = text.find(opening, first + 1)
        return None

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(match.end() for match in _BREAK.finditer(self.text)), len(self.text) + 1]

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        holders = defaultdict[str, set[int]](set)
        for index, (start, end) in enumerate(pairwise(self._starts)):
            for stem in stems(self.text[start:end]):
                holders[stem].add(index)
        return holders

    @cached_property
    def _letters(self) -> tuple[str, list[int]]:
        """The text with no space, case or punctuation, and where each passage begins in that."""
        parts = ["".join(words(self.text[start:end])) for start, end in pairwise(self._starts)]
        return "".join(parts), [0, *accumulate(map(len, parts[:-1]))]
