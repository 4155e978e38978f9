"""Judges an answer's figures. Fixed rules settle the clear cases, and fitted weights the rest."""

from collections.abc import Collection

from agents.evidence.answer_figures import AnswerFigures
from agents.evidence.lookup.claims import ESTIMATE, Claim
from agents.evidence.lookup.figures import figures
from agents.evidence.lookup.pages import Place
from agents.evidence.scoring.explanations import SURE_COPY, Explanations
from agents.evidence.scoring.model import Model
from agents.evidence.scoring.verdict import features

_LEAST_ODDS_IF_LINKED, _LEAST_ODDS_IF_COVERED = 0.3, 0.1
"""A cited figure that stands nowhere fails outright if its odds as a result are below this."""
_LEAST_ODDS_IN_ALL = 0.1
"""So it does if its odds in all are below this."""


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
        if claim not in self.explained.copying:
            return not answer.places[claim] and self._must_stand(claim)
        return self._settled_if_found(claim) if answer.places[claim] else self._settled_if_absent(claim)

    def source(self, claim: Claim) -> Place | None:
        """Return the place on a cited page from which a figure is most likely copied."""
        places, copying = self.answer.places[claim], self.explained.copying.get(claim)
        ranked = [copying.best, *places] if copying and places else places
        return next((place for place in ranked if place.page in self.answer.cited), None)

    def _settled_if_found(self, claim: Claim) -> bool | None:
        answer, explained, places = self.answer, self.explained, self.answer.places[claim]
        if all(page.pairs_otherwise(claim) for page, _ in places):
            return True
        if {answer.origins(claim)[page] for page, _ in places} == {"other page"} and self._must_stand(claim):
            is_unread = not answer.evidence.cited_by(claim.sentence)
            if (explained.odds(claim) if is_unread else explained.odds_in_all(claim)) < 1:
                return True
        return False if explained.copying[claim].chance >= SURE_COPY else None

    def _settled_if_absent(self, claim: Claim) -> bool | None:
        answer, explained, figure = self.answer, self.explained, claim.figure
        if answer.is_in_pieces(claim) or (claim.is_estimate and not self._relays_estimate(claim)):
            return False
        if (figure.values, figure.days) in self._failed and explained.odds(claim) < 1:
            return True
        if answer.is_result(claim) and figure.kind != "word" and explained.odds_from_any(claim) < 1:
            return True
        if not answer.evidence.is_cited(claim.sentence):
            return False if self._is_authors_own(claim) else None
        return True if self._must_stand(claim) and self._is_far_fetched(claim) else None

    def _must_stand(self, claim: Claim) -> bool:
        """Return whether a citation vouches for a figure. A number in words, or in a name, is often no claim."""
        is_plain = claim.figure.kind not in ("word", "name") and not claim.is_estimate
        return is_plain and self.answer.evidence.is_cited(claim.sentence)

    def _is_far_fetched(self, claim: Claim) -> bool:
        """Return whether a cited figure is too unlikely as a result. With no figures in the thread, few are results."""
        explained, evidence, is_linked = self.explained, self.answer.evidence, bool(claim.sentence.links)
        if explained.repeats_result(claim):
            return False
        least = _LEAST_ODDS_IF_LINKED if is_linked else _LEAST_ODDS_IF_COVERED
        least_in_all = 1 if is_linked and not evidence.own.figures else _LEAST_ODDS_IN_ALL
        return explained.odds(claim) < least or explained.odds_in_all(claim) < least_in_all

    def _is_authors_own(self, claim: Claim) -> bool:
        """Return whether an uncited figure is advice, a supposition or common knowledge, and so needs no backing."""
        is_no_copy = self.explained.copying[claim].chances[-1] > 0.5
        is_supposed = is_no_copy and "supposed" in claim.cues
        has_nothing_to_draw_on = not any(page.figures for page in self.answer.origins(claim))
        return claim.sentence.is_advice or is_supposed or has_nothing_to_draw_on

    def _relays_estimate(self, claim: Claim) -> bool:
        """Return whether "an estimated 900 people" stands in the place of the source's own estimate."""
        copying = self.explained.copying[claim]
        rivals = sorted(copying.rivals, key=copying.rivals.__getitem__)[-1:] + copying.slipped
        return any(ESTIMATE.search(page.passage(figure.start)) for page, figure in rivals)
