"""Tries to explain each figure of an answer: as a copy of one in the ledger, or as a result of others."""

import re
from functools import cached_property
from itertools import groupby

from agents.evidence.answer_figures import MOST_SEARCHES, AnswerFigures
from agents.evidence.lookup.claims import Claim
from agents.evidence.scoring import copies
from agents.evidence.scoring.copying import Copying, describe
from agents.evidence.scoring.derivations import search
from agents.evidence.scoring.leaves import pose
from agents.evidence.scoring.model import Model, softmax
from agents.evidence.scoring.operands import Operands, as_operand
from agents.evidence.scoring.problem import LUCK, digits
from agents.evidence.scoring.results import Derivation

SURE_COPY = 0.3
"""A figure that is this likely to be a copy is taken as one."""
_LIKELY_SLIP = 0.25
_TRUSTED_ODDS = (10, 3, 3, 1.5)
"""In each round, the odds from which a result may be built on."""


class Explanations:
    def __init__(self, answer: AnswerFigures, model: Model) -> None:
        self.answer, self.model = answer, model

    @cached_property
    def copying(self) -> dict[Claim, Copying]:
        found = {claim: self._look_up(claim) for claim in self.answer.weighed}
        for claim, copying in found.items():
            copying.taken = {
                found[other].best.key for other in self.answer.around(claim) if found[other].is_likely
            }
        return found

    @cached_property
    def derivations(self) -> dict[Claim, Derivation]:
        """A result may build on those that already follow. What is then left may also build on any earlier one."""
        answer = self.answer
        wanted = sorted(
            filter(self._may_be_result, answer.weighed), key=lambda claim: bool(answer.places[claim])
        )
        wanted = sorted(wanted[:MOST_SEARCHES], key=lambda claim: claim.position)
        found = {claim: derivation for claim in wanted if (derivation := self._search(claim))}
        trusted = set(answer.shown)
        for odds in _TRUSTED_ODDS:
            for claim in [claim for claim in found if claim not in trusted]:
                found[claim] = found[claim].given(trusted)
                if found[claim].odds > odds:
                    trusted.add(claim)
        for claim in [claim for claim in found if claim not in trusted]:
            found[claim] = found[claim].given({*trusted, *answer.weighed[: answer.weighed.index(claim)]})
        return found

    def odds(self, claim: Claim) -> float:
        """Return how many times likelier a figure is as a result than by luck."""
        return self.derivations[claim].odds if claim in self.derivations else 0

    def solid_odds(self, claim: Claim) -> float:
        return self.derivations[claim].solid_odds if claim in self.derivations else 0

    def follows(self, claim: Claim) -> bool:
        return claim in self.answer.shown or (claim not in self.answer.wrong and self.odds(claim) > 1)

    def is_near_miss(self, claim: Claim) -> bool:
        if not (derivation := self.derivations.get(claim)) or self.repeats_result(claim):
            return False
        is_among_inputs = len(self.answer.stated[claim.sentence.start]) > 1
        is_slip = is_among_inputs and derivation.slipped > _LIKELY_SLIP and self.odds_in_all(claim) < 1
        return derivation.is_near_miss or is_slip

    def repeats_result(self, claim: Claim) -> bool:
        """Return whether the answer gives the same figure elsewhere, and it follows there."""
        same = (
            other for other in self.answer.around(claim) if other.figure.values == claim.figure.values != ()
        )
        return any(map(self.follows, same))

    def odds_in_all(self, claim: Claim) -> float:
        """Return how many times likelier a figure is in a right answer than in one that is off by a slip, or anyhow."""
        copying, derivation = self.copying[claim], self.derivations.get(claim)
        luck = derivation.problem.target.by_luck if derivation else LUCK
        worked_out = derivation.chance + derivation.chances[-1] * luck if derivation else luck
        right = copying.chance + copying.chances[-1] * worked_out
        slipped = copying.chance_of(copying.slipped) + copying.chances[-1] * (
            derivation.slipped if derivation else 0
        )
        ways_to_slip = 9 * len(digits(claim.figure.values[0]) or "0") if claim.figure.values else 1
        return float(2 * right / (luck + slipped / ways_to_slip))

    def odds_from_any(self, claim: Claim) -> float:
        """Return the solid odds of a result that may build on any of the answer's figures, backed or not."""
        return (
            self.derivations[claim].given(self.answer.weighed).solid_odds if claim in self.derivations else 0
        )

    def _look_up(self, claim: Claim) -> Copying:
        answer = self.answer
        origins, agreeing = answer.origins(claim), answer.agreeing(claim)
        related = answer.related(claim)
        if any(origins[page] == "linked" for page, _ in agreeing):  # An answer may correct its question.
            related = [place for place in related if origins[place.page] != "request"]
        places = copies.candidates(claim, related, agreeing)
        neighbours = {
            other: answer.agreeing(other) for other in answer.around(claim) if not _restates(other, claim)
        }
        pieces = copies.describe(claim, places, origins, neighbours, answer.evidence.request)
        pieces.append({f"no copy, {name}": value for name, value in describe(claim).items()})
        return Copying(claim, places, len(agreeing), pieces, softmax(self.model.copies.scores(pieces)))

    def _may_be_result(self, claim: Claim) -> bool:
        is_amount = claim.figure.kind != "word" or claim.figure.dimension or "multiple" in claim.cues
        return bool(is_amount) and claim not in self.answer.shown and self.copying[claim].chance < SURE_COPY

    def _search(self, claim: Claim) -> Derivation | None:
        answer, request = self.answer, self.answer.evidence.request
        if not (target := as_operand(claim.figure, answer.year)):
            return None
        operands = Operands(claim, target, request, answer.year)
        operands.add_answer({other: self._standing(other) for other in answer.around(claim)})
        origins = answer.origins(claim)
        for page, places in groupby(answer.related(claim), lambda place: place.page):
            operands.add_page(page, origins[page], [place.figure for place in places])
        offered = operands.chosen()
        problem = pose(operands, offered, request)
        return Derivation(problem, offered, search(problem, self.model.derivations))

    def _standing(self, claim: Claim) -> str:
        if self.answer.places[claim]:
            return "copied" if self.copying[claim].is_likely else "stands"
        return "chosen" if _is_premise(claim) else "open"


def _restates(one: Claim, other: Claim) -> bool:
    """In "12 of 12" or "6 bar, or 87 psi", neither figure uses up the other's place."""
    ours, theirs = one.figure, other.figure
    converts = ours.dimension == theirs.dimension and (ours.size, one.period) != (theirs.size, other.period)
    return one.sentence is other.sentence and (ours.values == theirs.values or converts)


def _is_premise(claim: Claim) -> bool:
    """Return whether the author may have chosen a figure, as in "for each 1,000 calls" or "assuming 30 days"."""
    is_round = re.fullmatch("10*", claim.figure.digits.replace(",", "")) and not claim.figure.dimension
    return bool(is_round) or claim.figure.kind == "word" or claim.is_estimate or "supposed" in claim.cues
