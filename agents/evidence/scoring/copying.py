"""Sums up how well a figure is explained as a copy, and what else might have stood in its place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log1p

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.figures import Figure
from agents.evidence.lookup.pages import Place
from agents.evidence.scoring.model import Features, Floats, flags, scaled
from agents.evidence.scoring.problem import digits
from agents.evidence.scoring.slips import slips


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
    def rival(self) -> Place | None:
        """The likeliest of the places that have another value."""
        chances = self.chances[self.agreeing : -1]
        return self.places[self.agreeing + int(chances.argmax())] if len(chances) else None

    def features(
        self, taken: Collection[object], implied: Collection[object], used: Collection[object]
    ) -> Features:
        """Other figures copy the places in `taken` and are worked out from `implied`, and this one from `used`."""
        figure = self.claim.figure
        rivals = list(zip(self.places, self.chances, strict=False))[self.agreeing :]
        free = [(place, chance) for place, chance in rivals if place.key not in taken]
        near = slips(figure.values[0]) if figure.values else set()
        masses = {
            "copy": self.chance,
            "no copy": self.chances[-1],
            "copy among copies": self.chance / (self.chances[:-1].sum() + 1e-9),
            "copy among free ones": self.chance / (self.chance + sum(chance for _, chance in free) + 1e-9),
            "best rival": max((chance for _, chance in rivals), default=0),
            "free rivals": sum(chance for _, chance in free),
            "slipped rivals": sum(chance for place, chance in free if near.intersection(place.figure.values)),
            "close rivals": sum(chance for place, chance in free if _is_close(figure, place.figure)),
            "implied rivals": sum(chance for place, chance in free if place.key in implied),
            "used rivals": sum(chance for place, chance in rivals if place.key in used),
        }
        found = scaled(masses) | {"rivals": log1p(len(rivals)) / 3}
        found |= flags(foreign=any(place.page.is_foreign(self.claim) for place in self.places[:1]))
        slipped = [place.figure for place, _ in free if near.intersection(place.figure.values)]
        ours = digits(figure.values[0]) if figure.values else ""
        found |= flags(
            long_slip=slipped and len(ours) > 2,
            transposed=len(ours) > 1
            and any(sorted(digits(one.values[0])) == sorted(ours) for one in slipped),
            any_slip=slipped,
            any_close=any(_is_close(figure, place.figure) for place, _ in free),
        )
        if rivals:
            found |= self._fit("rival", self.agreeing + int(self.chances[self.agreeing : -1].argmax()))
        if not self.agreeing:
            return found
        is_exact = any(
            set(place.figure.values) & set(figure.values) for place in self.places[: self.agreeing]
        )
        return (
            found
            | self._fit("place", int(self.chances[: self.agreeing].argmax()))
            | flags(
                stands=True,
                stands_rounded=figure.values and not is_exact,
                stands_as_another_family=self.best.figure.family != figure.family,
                stands_precisely=is_exact and len(digits(figure.values[0])) > 2,
                stands_taken=self.best.key in taken,
                stands_implied=self.best.key in implied,
            )
        )

    def _fit(self, role: str, index: int) -> Features:
        names = (
            "close words",
            "all words",
            "row in row",
            "same_noun",
            "other_noun",
            "same_family",
            "request",
        )
        return {f"{role} {name}": self.pieces[index].get(name, 0) for name in names}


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
        covered=claim.sentence.nearby,
    )


def _is_close(ours: Figure, theirs: Figure) -> bool:
    if ours.kind == "version":
        return ours.digits.partition(".")[0] == theirs.digits.partition(".")[0]
    if ours.days and theirs.days:
        return (
            sum(
                one != other for one, other in zip(ours.days[0], theirs.days[0], strict=True) if one and other
            )
            < 2
        )
    return (
        bool(ours.values and theirs.values)
        and ours.values[0] / 2.5 <= theirs.values[0] <= ours.values[0] * 2.5
    )
