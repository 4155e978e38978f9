"""Judges an answer's figures. Fixed rules settle the clear cases, and fitted weights the rest."""

from collections.abc import Collection
from functools import cached_property

from agents.evidence.answer_figures import AnswerFigures
from agents.evidence.lookup.claims import ESTIMATE, Claim
from agents.evidence.lookup.figures import figures
from agents.evidence.lookup.pages import Place
from agents.evidence.scoring.explanations import SURE_COPY, Explanations
from agents.evidence.scoring.model import Model
from agents.evidence.scoring.problem import digits
from agents.evidence.scoring.verdict import features

_CLEAR, _STRONG, _PLAUSIBLE, _UNLIKELY, _FAR_FETCHED = 30, 10, 2, 0.3, 0.1
"""A result's odds against luck."""
_SHORT = 3
"""A figure with more significant digits than this seldom follows by luck."""
_CLEAR_RESULT = 0.15
"""The probability from which a result is clear."""
_MUST_BE_COPY = 0.1
"""Below this probability of being no copy, the figure's place is for one of the page's."""
_FEW = 3
"""Among more figures than this, a result may take more steps than the search does."""


class FigureCheck:
    def __init__(self, answer: AnswerFigures, failed: Collection[str], model: Model) -> None:
        """`failed` holds the figures that were sent back before."""
        self.answer, self.model = answer, model
        self.explained = Explanations(answer, model)
        self._failed = {(one.values, one.days) for text in failed for one in figures(text, answer.language)}
        self._failed |= {((day.year,), ()) for _, days in self._failed for day in days}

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
        if claim in answer.unsearched:
            return self._must_stand(claim) and not self._most_follow
        may_be_listed = answer.evidence.has_listed_schedules and not answer.evidence.is_cited(claim.sentence)
        if may_be_listed or claim not in self.explained.copying:
            return False
        return self._settled_if_found(claim) if answer.places[claim] else self._settled_if_absent(claim)

    def source(self, claim: Claim) -> Place | None:
        """Return the place on a cited page from which a figure is most likely copied."""
        places, copying = self.answer.places[claim], self.explained.copying.get(claim)
        ranked = [copying.best, *places] if copying and places else places
        return next((place for place in ranked if place.page in self.answer.cited), None)

    def _settled_if_found(self, claim: Claim) -> bool | None:
        copying = self.explained.copying[claim]
        if all(page.pairs_otherwise(claim) for page, _ in self.answer.places[claim]):
            return True
        is_sure = copying.chance >= SURE_COPY
        is_misplaced = not is_sure and claim.figure.kind != "word" and copying.belongs_elsewhere
        if is_misplaced and self.explained.solid_odds(claim) < (_CLEAR if claim.link else 1):
            return True
        if self._cites_wrong_page(claim) and self.explained.solid_odds(claim) < _STRONG:
            return True
        evidence = self.answer.evidence
        is_asked = any(page is evidence.asked for page, _ in self.answer.places[claim])
        is_repeated = is_asked and not evidence.is_cited(claim.sentence)
        return False if copying.is_likely or is_repeated or copying.is_outbid_by_rate else None

    def _cites_wrong_page(self, claim: Claim) -> bool:
        """A sentence may compare with a page that another one cites, but a link's label may not."""
        answer, origins = self.answer, self.answer.origins(claim)
        is_elsewhere = all(origins[page] == "other page" for page, _ in answer.places[claim])
        is_unread = not answer.evidence.cited_by(claim.sentence)
        return is_elsewhere and self._must_stand(claim) and bool(is_unread or claim.link)

    def _settled_if_absent(self, claim: Claim) -> bool | None:
        answer, explained, figure = self.answer, self.explained, claim.figure
        misses_result = answer.misses_result(claim)
        if claim.is_estimate and not (self._relays_estimate(claim) or misses_result):
            return False
        has_close_date = any(rival.figure.days for rival in explained.copying[claim].close)
        if any(page.has_date_apart(claim, has_close_date) for page in answer.origins(claim)):
            return False
        if (figure.values, figure.days) in self._failed and explained.solid_odds(claim) < 1:
            return True
        is_result = answer.is_result(claim) and figure.kind != "word"
        needs_backing = is_result or misses_result or answer.evidence.is_cited(claim.sentence)
        if not needs_backing and self._is_authors_own(claim):
            return False
        if figure.kind == "number" and (explained.is_near_miss(claim) or answer.has_wrong_unit(claim)):
            return True
        if is_result:
            return True if max(explained.solid_odds(claim), explained.odds_from_any(claim)) < 1 else None
        return True if self._must_stand(claim) and self._is_far_fetched(claim) else None

    @cached_property
    def _most_follow(self) -> bool:
        """Whether a long text works its figures out, as a table with a column of totals does."""
        return 2 * sum(map(self.explained.follows, self.answer.searched)) > len(self.answer.searched)

    def _must_stand(self, claim: Claim) -> bool:
        """Return whether a citation vouches for it. One in words or a name is often no claim, and 0 is "free"."""
        is_plain = claim.figure.kind not in ("word", "name") and claim.figure.values != (0,)
        return is_plain and not claim.is_estimate and self.answer.evidence.is_cited(claim.sentence)

    def _is_far_fetched(self, claim: Claim) -> bool:
        """Return whether a cited figure is too unlikely as a result. The closer its link, the likelier it must be."""
        explained, figure = self.explained, claim.figure
        has_inputs = bool(self.answer.evidence.own.figures)
        is_short = len(self.answer.weighed) <= _FEW
        is_plain_case = claim.link or is_short or (claim.sentence.links and not has_inputs)
        if explained.repeats_result(claim) or not is_plain_case:
            return False
        odds, in_all = explained.solid_odds(claim), explained.odds_in_all(claim)
        is_long = figure.kind == "number" and len(digits(figure.values[0])) > _SHORT
        must_be_copy = not has_inputs or explained.copying[claim].chances[-1] < _MUST_BE_COPY
        if (is_long and in_all < _PLAUSIBLE) or (must_be_copy and in_all < 1):
            return True
        if claim.link:
            return odds < _CLEAR or in_all < 1
        if not has_inputs:
            return odds < _PLAUSIBLE
        return odds < _UNLIKELY or in_all < _FAR_FETCHED

    def _is_authors_own(self, claim: Claim) -> bool:
        """Return whether an uncited figure is advice, a supposition, a tally ("2 of 3") or common knowledge."""
        explained, copying = self.explained, self.explained.copying[claim]
        is_bad_sum = claim in explained.derivations and explained.derivations[claim].slipped > _CLEAR_RESULT
        is_chosen = claim.cues & {"supposed", "whole"} and copying.chances[-1] > 0.5 and not is_bad_sum
        if claim.sentence.is_advice or is_chosen:
            return True
        found = (rival for rival in copying.rivals if rival.page is not self.answer.evidence.asked)
        return copying.chance_of(found) < 0.5 and not is_bad_sum and not self._draws_on_ledger(claim)

    def _draws_on_ledger(self, claim: Claim) -> bool:
        """The request's own figures make no answer a report: "301 or 302?" is answered from common knowledge."""
        answer, others = self.answer, self.answer.around(claim)
        places = (place for other in others if other.figure.kind != "word" for place in answer.places[other])
        return bool(
            answer.cited
            or answer.evidence.runs
            or answer.evidence.actions
            or any(page is not answer.evidence.asked for page, _ in places)
            or any(self.explained.follows(other) for other in others if not answer.places[other])
        )

    def _relays_estimate(self, claim: Claim) -> bool:
        """Return whether "an estimated 900 people" stands in the place of the source's own estimate."""
        copying = self.explained.copying[claim]
        if copying.slipped and "estimated" in claim.before and not claim.figure.unit:
            return True
        likeliest = sorted(copying.rivals, key=copying.rivals.__getitem__)[-1:]
        return any(ESTIMATE.search(page.passage(figure.start)) for page, figure in likeliest)
