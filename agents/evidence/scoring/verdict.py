"""The features from which the fitted verdict tells a wrong figure from a right one."""

from math import log1p

from agents.evidence.answer_figures import AnswerFigures
from agents.evidence.lookup.claims import Claim
from agents.evidence.scoring.copying import describe
from agents.evidence.scoring.explanations import Explanations
from agents.evidence.scoring.model import Features, flags, log_scale
from agents.evidence.scoring.slips import are_slips


def features(claim: Claim, explained: Explanations) -> Features:
    copying, odds = explained.copying[claim], log_scale(explained.odds_in_all(claim))
    found = describe(claim) | _setting(claim, explained.answer) | copying.features()
    if derivation := explained.derivations.get(claim):
        found |= derivation.features() | {"odds from any figure": log_scale(explained.odds_from_any(claim))}
    found |= _results(claim, explained)
    return found | {
        "odds in all": odds,
        "odds in all if absent": odds * (not copying.agreeing),
        "odds in all if linked": odds * bool(claim.sentence.links),
        "repeats a result": explained.repeats_result(claim),
    }


def _results(claim: Claim, explained: Explanations) -> Features:
    """Describe how the author backs the answer's other results. One who calculates seldom leaves a figure bare."""
    answer = explained.answer
    others = [other for other in answer.around(claim) if other in answer.shown or not answer.places[other]]
    shown = sum(other in answer.shown for other in others)
    bare = sum(not explained.follows(other) for other in others)
    value, spare = (*claim.figure.values, 0)[0], answer.spare_results(claim)
    found = {"shown results": shown / (len(others) + 1), "bare figures": log1p(bare)} | flags(
        calculates=answer.evidence.calculated,
        shows_working=shown,
        all_else_explained=not bare,
        spare_result=spare,
        close_spare_result=answer.misses_result(claim),
        slipped_spare_result=value and any(are_slips(value, spare)),
    )
    standing = "found" if answer.places[claim] else "absent"
    return {f"{name} if {standing}": each for name, each in found.items()}


def _setting(claim: Claim, answer: AnswerFigures) -> Features:
    evidence, places, origins = answer.evidence, answer.places[claim], answer.origins(claim)
    found = {f"stands in {origins[page]}": 1.0 for page, _ in places}
    found["figures"] = log1p(len(answer.around(claim))) / 3
    return found | flags(
        cited=evidence.is_cited(claim.sentence),
        cites_pages=answer.cited,
        has_runs=evidence.runs,
        has_code=answer.has_code,
        has_thread=evidence.told.figures,
        has_actions=evidence.actions,
        asks_with_figures=evidence.asked.figures,
        estimate=claim.is_estimate,
        is_result=answer.is_result(claim),
        absent_though_linked=claim.sentence.links and not places,
    )
