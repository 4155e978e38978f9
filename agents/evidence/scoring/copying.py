"""Sums up how well a figure is explained as a copy, and what else might have stood in its place."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log1p

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.context import CLOSE
from agents.evidence.lookup.figures import Figure
from agents.evidence.lookup.pages import Place
from agents.evidence.scoring.model import Features, Floats, flags
from agents.evidence.scoring.problem import digits
from agents.evidence.scoring.slips import slips

_NEARNESS = dict.fromkeys(CLOSE, 2) | dict.fromkeys(("before", "after", "section", "title"), 1)
_OPERATOR = re.compile(r"[×÷+−][ (]*#|#[^\d,.;|]*[×÷+−]")
_MOST_WORDS = 0.6
_LIKELY = 0.2


@dataclass
class Copying:
    """The figures that a claim may be a copy of."""

    claim: Claim
    places: Sequence[Place]
    agreeing: int
    """This many of the first places have the claim's value."""
    pieces: list[Features]
    chances: Floats
    """Each place's probability, and last that of a figure which is no copy."""
    taken: Collection[Hashable] = ()
    """The keys of the places that the answer's other figures copy."""

    @cached_property
    def chance(self) -> float:
        return float(self.chances[: self.agreeing].sum())

    @property
    def is_likely(self) -> bool:
        """Whether the claim is likely enough to be a copy that it uses up its place."""
        return self.chance > 0.15

    @cached_property
    def best(self) -> Place:
        return self.places[int(self.chances[: self.agreeing].argmax())]

    @cached_property
    def rivals(self) -> dict[Place, float]:
        """The places that have another value, each with its probability."""
        return dict(zip(self.places[self.agreeing :], self.chances[self.agreeing : -1].tolist(), strict=True))

    @cached_property
    def slipped(self) -> list[Place]:
        """The free rivals that one slip of the pen turns into the claim."""
        figure = self.claim.figure
        near = slips(figure.values[0]) if figure.values else set()
        return [place for place in self._free if near and near & _as_written(place.figure, figure)]

    @cached_property
    def close(self) -> list[Place]:
        """The free rivals of about the claim's size, or that differ in one part of a date or version."""
        return [place for place in self._free if _is_close(self.claim.figure, place.figure)]

    @property
    def belongs_elsewhere(self) -> bool:
        """Whether a likely and unused figure fits the claim's words better than each of its own places does."""
        least = max(_LIKELY, 2 * self.chance)
        return any(
            all(_fits_better(self.claim, rival, own) for own in self.places[: self.agreeing])
            for rival in self._free
            if rival.figure.family == self.claim.figure.family and self.rivals[rival] > least
        )

    @property
    def is_outbid_by_rate(self) -> bool:
        """Whether a one-off amount's likeliest rival is a rate, which is no rival however well its words fit."""
        rival = max(self.rivals, key=self.rivals.__getitem__, default=None)
        return bool(rival and rival.figure.period) and not (self.claim.period or self.best.figure.period)

    def chance_of(self, rivals: Iterable[Place]) -> float:
        return sum(self.rivals[place] for place in rivals)

    def features(self) -> Features:
        figure, free = self.claim.figure, self.chance_of(self._free)
        ours = digits(figure.values[0]) if figure.values else ""
        theirs = [digits(place.figure.values[0]) for place in self.slipped]
        return {
            "copy": self.chance,
            "no copy": self.chances[-1],
            "copy among copies": self.chance / (self.chances[:-1].sum() + 1e-9),
            "copy among free ones": self.chance / (self.chance + free + 1e-9),
            "best rival": max(self.rivals.values(), default=0),
            "free rivals": free,
            "slipped rivals": self.chance_of(self.slipped),
            "close rivals": self.chance_of(self.close),
            "rivals": log1p(len(self.rivals)) / 3,
        } | flags(
            stands=self.agreeing,
            foreign=any(place.page.is_foreign(self.claim) for place in self.places[:1]),
            any_close=self.close,
            any_slip=theirs,
            long_slip=theirs and len(ours) > 2,
            transposed=len(ours) > 1 and sorted(ours) in map(sorted, theirs),
        )

    @cached_property
    def _free(self) -> list[Place]:
        return [place for place in self.rivals if place.key not in self.taken]


def describe(claim: Claim) -> Features:
    """Return the features of a figure itself and of its sentence."""
    figure = claim.figure
    value = figure.values[0] if figure.values else 0
    return dict.fromkeys([figure.family, *(f"cue {cue}" for cue in claim.cues)], 1.0) | flags(
        always=True,
        word=figure.kind == "word",
        one_or_two=0 < value < 3 and value % 1 == 0 and not figure.unit,
        small=0 < value <= 12 and value % 1 == 0 and not figure.unit,
        zero=figure.values and not value,
        one_digit=len(digits(value)) == 1,
        three_digits=len(digits(value)) > 2,
        has_noun=figure.noun,
        hedged=claim.hedge,
        bounded=claim.hedge and claim.hedge.lastgroup,
        version_like=claim.is_version,
        in_table=claim.header,
        in_list=claim.sentence.block.nested,
        first_sentence=not claim.earlier,
        advice=claim.sentence.is_advice,
        linked=claim.sentence.links,
        in_label=claim.link,
        operand=_OPERATOR.search(f"{claim.before[-4:]}#{claim.after[:12]}"),
        covered=claim.sentence.nearby,
    )


def _as_written(theirs: Figure, ours: Figure) -> set[float]:
    """Return a figure's values in the unit of another, as they are and as precise as that one is."""
    factor = theirs.size / ours.size if theirs.measure and theirs.dimension == ours.dimension else 1
    places = max(2, len(digits(ours.values[0])))
    return {*theirs.values, *(float(f"{value * factor:.{places}g}") for value in theirs.values)}


def _fits_better(claim: Claim, rival: Place, own: Place) -> bool:
    """The rival has most of the claim's words, all at least as near, and the claim's own place has other words."""
    said = [token for token, scope in claim.context.items() if scope in CLOSE and not token[0].isdigit()]
    headings = {claim.context[token] for token in said} & {"row", "column"}
    theirs, ours = _nearness(rival), _nearness(own)
    return (
        rival.figure.period == own.figure.period
        and sum(token in theirs for token in said) >= max(2, _MOST_WORDS * len(said))
        and headings <= {claim.context[token] for token in said if token in theirs}
        and all(theirs[token] >= ours[token] for token in said)
        and any(theirs[token] > ours[token] for token in said)
        and any(ours[token] > theirs[token] for token in ours)
    )


def _nearness(place: Place) -> Counter[str]:
    context = place.page.context(place.figure).items()
    return Counter(
        {token: _NEARNESS[scope] for token, scope in context if scope in _NEARNESS and not token[0].isdigit()}
    )


def _is_close(ours: Figure, theirs: Figure) -> bool:
    if ours.kind == "version":
        return ours.digits.partition(".")[0] == theirs.digits.partition(".")[0]
    if ours.days and theirs.days:
        parts = zip(ours.days[0], theirs.days[0], strict=True)
        return sum(one != other for one, other in parts if one and other) < 2
    if not (ours.values and theirs.values):
        return False
    return ours.values[0] / 2.5 <= theirs.values[0] <= ours.values[0] * 2.5
