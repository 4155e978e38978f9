"""The features from which the fitted verdict tells a wrong figure from a right one."""

from math import log, log1p

from agents.evidence.answer_figures import AnswerFigures
from agents.evidence.lookup.claims import Claim
from agents.evidence.scoring.copying import describe
from agents.evidence.scoring.explanations import Explanations
from agents.evidence.scoring.model import Features, flags


def features(claim: Claim, explained: Explanations) -> Features:
    found = describe(claim) | _setting(claim, explained.answer) | _company(claim, explained)
    others = [explained.copying[other] for other in explained.answer.around(claim)]
    taken = {other.best.key for other in others if other.is_likely}
    derivation = explained.derivations.get(claim)
    own = {place for one in derivation.operands for place in one.places} if derivation else set()
    found |= explained.copying[claim].features(taken, explained.used[1], own)
    return found | _as_result(claim, explained) if derivation else found


def _as_result(claim: Claim, explained: Explanations) -> Features:
    copying, derivation = explained.copying[claim], explained.derivations[claim]
    luck = derivation.problem.target.by_luck
    chance = copying.chance + copying.chances[-1] * (derivation.chance + derivation.chances[-1] * luck)
    is_doubtful = any(
        one.is_open and not any(map(explained.follows, one.claims)) for one in derivation.operands
    )
    return derivation.features() | {
        "odds in all": log(chance / luck + 1e-4) / 4,
        "odds with any operand": log(derivation.given(explained.answer.weighed).odds + 1e-3) / 4,
        "builds on doubt": is_doubtful,
    }


def _company(claim: Claim, explained: Explanations) -> Features:
    """Say how the figures around it fare."""
    others = [explained.copying[other] for other in explained.answer.around(claim)]
    same = [other for other in others if other.claim.figure.values == claim.figure.values != ()]
    unexplained = [other for other in others if not (other.is_likely or explained.follows(other.claim))]
    return {
        "figures": log1p(len(others)) / 3,
        "others unexplained": log1p(len(unexplained)),
        "share copied": sum(other.chance for other in others) / (len(others) + 1),
    } | flags(
        repeated=same,
        repeats_a_result=any(explained.follows(other.claim) for other in same),
        repeats_a_copy=any(other.is_likely for other in same),
        beside_a_copy=any(other.agreeing for other in others if other.claim.sentence is claim.sentence),
        is_operand=claim in explained.used[0],
    )


def _setting(claim: Claim, answer: AnswerFigures) -> Features:
    evidence, places, origins = answer.evidence, answer.places[claim], answer.origins(claim)
    return {f"stands in {origins[page]}": 1.0 for page, _ in places} | flags(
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
        in_pieces=answer.is_in_pieces(claim),
        paired_otherwise=any(page.pairs_otherwise(claim) for page, _ in places),
    )
