"""Judges an answer's figures. Fixed rules settle the clear cases, and fitted weights the rest."""

from collections.abc import Collection

from agents.evidence.answer_figures import AnswerFigures
from agents.evidence.lookup.claims import ESTIMATE, Claim
from agents.evidence.lookup.figures import figures
from agents.evidence.lookup.pages import Place
from agents.evidence.scoring.explanations import Explanations
from agents.evidence.scoring.model import Model
from agents.evidence.scoring.verdict import features

_LEAST_ODDS_IF_LINKED, _LEAST_ODDS_IF_COVERED = 0.3, 0.1
"""A cited figure that stands nowhere fails outright if its odds as a result are below this."""


class FigureCheck:
    def __init__(self, answer: AnswerFigures, failed: Collection[str], model: Model) -> None:
        """`failed` holds the figures that were sent back before."""
        self.answer, self.model = answer, model
        self.explained = Explanations(answer, model)
        self._failed = {(one.values, one.days) for text in failed for one in figures(text, answer.language)}

    def fails(self, claim: Claim) -> bool:
        """Return whether a figure is held against the answer."""
        if (settled := self.settled(claim)) is not None:
            return settled
        return bool(self.model.verdict.scores([features(claim, self.explained)])[0] > 0)

    def settled(self, claim: Claim) -> bool | None:
        """Return whether a figure fails, or None if that has to be weighed."""
        answer = self.answer
        if claim in answer.wrong or claim in answer.shown:
            return claim in answer.wrong
        if not answer.places[claim]:
            if claim.is_estimate and not self._relays_estimate(claim):
                return False
            if self._lacks_backing(claim):
                return True
        return None if claim in self.explained.copying else False

    def source(self, claim: Claim) -> Place | None:
        """Return the place on a cited page from which a figure is most likely copied."""
        places, copying = self.answer.places[claim], self.explained.copying.get(claim)
        ranked = [copying.best, *places] if copying and places else places
        return next((place for place in ranked if place.page in self.answer.cited), None)

    def _lacks_backing(self, claim: Claim) -> bool:
        """Return whether a figure that stands nowhere had to, since it does not follow either."""
        answer, figure, odds = self.answer, claim.figure, self.explained.odds(claim)
        if (figure.values, figure.days) in self._failed or answer.is_result(claim):
            return odds < 1
        if figure.kind in ("word", "name") or claim.is_estimate or answer.is_in_pieces(claim):
            return False
        same = (other for other in self.explained.derivations if other.figure.values == figure.values != ())
        if any(map(self.explained.follows, same)) or not answer.evidence.is_cited(claim.sentence):
            return False
        return odds < (_LEAST_ODDS_IF_LINKED if claim.sentence.links else _LEAST_ODDS_IF_COVERED)

    def _relays_estimate(self, claim: Claim) -> bool:
        """Return whether "an estimated 900 people" stands in the place of the source's own estimate."""
        copying = self.explained.copying.get(claim)
        rival = copying.rival if copying else None
        return rival is not None and bool(ESTIMATE.search(rival.page.passage(rival.figure.start)))
