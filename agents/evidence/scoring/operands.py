"""Chooses and describes the figures from which a claim may have been worked out."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import groupby, pairwise
from math import log1p

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.context import CLOSE, Context, tokens
from agents.evidence.lookup.figures import Figure
from agents.evidence.lookup.pages import Page
from agents.evidence.scoring.model import Features, flags
from agents.evidence.scoring.problem import Family

_FAMILIES = {
    "%": Family.PERCENT,
    "money": Family.MONEY,
    "duration": Family.DURATION,
    "measure": Family.MEASURE,
}
_MOST_OPERANDS = 50
_MINUTES, _DAY, _YEAR = 1440, 86400, 31536000


@dataclass(eq=False)
class Operand:
    """One value, wherever it stands."""

    value: float
    size: float
    family: Family
    dimension: str
    features: Features = field(default_factory=dict)
    marks: defaultdict[str, set[Hashable]] = field(default_factory=lambda: defaultdict(set))
    """For each of `RELATIONS`, what another operand must share to stand in it."""
    claims: list[Claim] = field(default_factory=list)
    """Where the answer states it."""
    places: list[tuple[Page, int]] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return not self.places and "open" in self.features and "chosen" not in self.features


def as_operand(figure: Figure, year: int) -> Operand | None:
    """Return a figure as arithmetic sees it. `year` is for a date that names none."""
    if figure.kind == "date":
        day = figure.days[0]
        first = date(day.year or year, day.month or 1, 1).toordinal()
        return Operand(first + (day.day or 15) - 1, _DAY, Family.POINT, "duration")
    if figure.kind in ("name", "version", "decade") or not 1e-12 < (value := figure.values[0]) < 1e18:
        return None
    if figure.family == "time":  # "7 h 30" may be added up.
        return Operand(value, 60, Family.DURATION if "h" in figure.digits else Family.POINT, "duration")
    if figure.family == "year":
        return Operand(value, _YEAR, Family.POINT, "duration")
    family = _FAMILIES.get(figure.family, Family.COUNT if figure.noun else Family.BARE)
    return Operand(value, figure.size, family, figure.dimension)


class Operands:
    """The operands of one claim, and the lists of them that an author might add up."""

    def __init__(self, claim: Claim, target: Operand, request: str, year: int) -> None:
        self.claim, self.target, self.year = claim, target, year
        self.lists = defaultdict[tuple[str, Hashable], list[Operand]](list)
        self.pairs = defaultdict[Hashable, list[tuple[Operand, Operand]]](list)
        """Neighbours of like kinds, such as each row's quantity and price."""
        self._said = dict.fromkeys(tokens(request[:300]), "request") | claim.context
        self._found: dict[Hashable, Operand] = {}

    def chosen(self) -> list[Operand]:
        def rank(one: Operand) -> tuple[bool, bool, float]:
            return not one.claims, "request" not in one.features, -one.features["all words"]

        return sorted(self._found.values(), key=rank)[:_MOST_OPERANDS]

    def add_answer(self, stated: Mapping[Claim, str]) -> None:
        """`stated` holds the answer's other figures, each with how it is backed."""
        claim = self.claim
        order = sorted([claim, *stated], key=lambda one: one.position)
        at = order.index(claim)
        ends = {(one.sentence.start, one.figure.dimension): one for one in stated}
        starts = {(one.sentence.start, one.figure.dimension): one for one in reversed([*stated])}
        for rank, other in enumerate(order):
            if other is claim:
                continue
            features = _position(claim, other, rank - at) | {stated[other]: 1}
            if not (
                one := self._add(
                    other.figure, other.context, features, ("answer", other.sentence.start, rank)
                )
            ):
                continue
            one.claims.append(other)
            is_own, key = other.sentence is claim.sentence, (other.sentence.start, other.figure.dimension)
            self._list(one, "own sentence" if is_own else "sentence", other.sentence.start)
            if other.header:
                self._list(one, "own column" if other.column == claim.column else "column", other.column)
            elif not is_own:
                for name, each in (("list's ends", ends), ("list's starts", starts)):
                    if each[key] is other:
                        self._list(one, name, other.sentence.block.nested)

    def add_page(self, page: Page, origin: str, related: Sequence[Figure]) -> None:
        for index, passage in groupby(related, lambda figure: page.index(figure.start)):
            row: list[tuple[Figure, Operand]] = []
            for figure in passage:
                where = (page, index, page.rank(figure))
                if one := self._add(figure, page.context(figure), {origin: 1}, where):
                    one.places.append((page, figure.start))
                    row.append((figure, one))
            for nth, (figure, one) in enumerate(row):
                self._list(one, "passage", (page, index))
                self._list(one, f"{origin} list", page)
                self._list(one, "page column", (page, page.column(figure) or len(row) - nth))
            for (first, one), (second, other) in pairwise(row):
                self.pairs[page, one.dimension, other.dimension, page.column(first)].append((one, other))
                if first.kind == second.kind == "time":
                    self._add_span(page, origin, first, second)

    def _add_span(self, page: Page, origin: str, start: Figure, end: Figure) -> None:
        span = replace(end, kind="number", values=((end.values[0] - start.values[0]) % _MINUTES,), digits="")
        where = (page, page.index(end.start), page.rank(end))
        if one := self._add(span, page.context(end), {origin: 1, "span": 1}, where):
            self._list(one, "list of spans", page)

    def _add(
        self, figure: Figure, context: Context, features: Features, where: tuple[Hashable, int, int]
    ) -> Operand | None:
        """`where` is the figure's text, its passage there, and its rank among the text's figures."""
        one, target = as_operand(figure, self.year), self.target
        if not one or ((one.value, one.size) == (target.value, target.size) and "span" not in features):
            return None
        # A tool's bare 9400 is the answer's $9,400.
        is_bare = one.family == Family.BARE and one.value > 12
        same = (
            [each for each in self._found.values() if each.value == one.value and not each.places]
            if is_bare
            else []
        )
        one = same[0] if same else self._found.setdefault((one.value, one.size, one.dimension), one)
        close = {token for token, scope in context.items() if scope in CLOSE and not token[0].isdigit()}
        text, passage, rank = where
        one.marks["in one text"].add(text)
        one.marks["in one sentence"].add((text, passage))
        one.marks["side by side"] |= {(text, passage, rank), (text, passage, rank + 1)}
        one.marks["counting the same"] |= {token for token in close if context[token] in ("right", "column")}
        one.marks["labelled alike"] |= {token for token in close if context[token] in ("left", "row")}
        shared = [self._said[token] for token in close & self._said.keys()]
        features = features | {
            "close words": log1p(sum(scope in CLOSE for scope in shared)),
            "asked words": log1p(shared.count("request")),
            "all words": log1p(len(shared)),
            "row words": log1p(shared.count("row")),
            "column words": log1p(shared.count("column")),
        }
        is_same_noun = figure.noun and figure.noun == self.claim.figure.noun
        features |= flags(word=figure.kind == "word", same_noun=is_same_noun)
        one.features |= {name: max(value, one.features.get(name, 0)) for name, value in features.items()}
        return one

    def _list(self, one: Operand, name: str, key: Hashable) -> None:
        if one.family != Family.POINT:
            self.lists[name, (key, one.dimension)].append(one)


def _position(claim: Claim, other: Claim, distance: int) -> Features:
    is_own = other.sentence is claim.sentence
    return {"nearness": 1 / abs(distance)} | flags(
        stated=True,
        before_in_sentence=is_own and distance < 0,
        after_in_sentence=is_own and distance > 0,
        earlier=distance < 0,
        sentence_before=other.sentence.text == claim.earlier,
        sentence_after=other.earlier == claim.sentence.text,
        same_block=other.sentence.block is claim.sentence.block,
        same_column=claim.header and (other.header, other.column) == (claim.header, claim.column),
        other_cell=claim.header and other.header and not is_own and other.column != claim.column,
    )
