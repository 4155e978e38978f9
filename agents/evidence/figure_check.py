"""Judges an answer's figures. Each is looked up, then worked out, and fails if neither explains it well enough."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby
from math import log, log1p

from agents.evidence.ledger import Evidence
from agents.evidence.lookup import arithmetic, locales
from agents.evidence.lookup.claims import ESTIMATE, Claim, claims
from agents.evidence.lookup.figures import figures
from agents.evidence.lookup.pages import Page
from agents.evidence.scoring import copies, verdict
from agents.evidence.scoring.copies import Place
from agents.evidence.scoring.derivations import search
from agents.evidence.scoring.model import Features, Model, fitted, flags, softmax
from agents.evidence.scoring.verdict import Copying
from agents.evidence.scoring.results import Derivation
from agents.evidence.scoring.leaves import pose
from agents.evidence.scoring.operands import Operands, as_operand
from agents.evidence.text.sentences import Sentence

_LIKELY_COPY, _SURE_COPY = 0.15, 0.4
"""A figure that is this likely to be a copy uses up its place, and one that is this sure is not worked out."""
_TRUSTED_ODDS = (10, 3, 3, 1.5)
"""In each round, the odds from which a result may be built on."""
_MOST_SEARCHES, _MOST_PAGES, _REACH = 60, 10, 30
"""How many figures are worked out, how many pages bear on one, and how many figures to each side of it."""


class FigureCheck:
    def __init__(
        self,
        sentences: Sequence[Sentence],
        evidence: Evidence,
        failed: Collection[str],
        code: Sequence[str],
        model: Model | None = None,
    ) -> None:
        self.evidence, self.model = evidence, model or fitted()
        self.language = locales.language_of(" ".join(sentence.text for sentence in sentences))
        self.failed = [figure for text in failed for figure in figures(text, self.language)]
        ran = [text for run in evidence.runs[-1:] for text in run.code.values()]
        self.code, self.has_code = Page("\n".join(dict.fromkeys([*ran, *code]))), bool(code)
        self.cited = {page: key for one in sentences for page, key in evidence.cited_by(one).items()}
        self.stated: dict[int, list[Claim]] = {}
        """The figures of each sentence, by where it starts."""
        earlier = ""
        for is_table, group in groupby(sentences, lambda sentence: sentence.block.row):
            rows = list(group)
            for row in rows:
                self.stated[row.start] = [
                    *claims(row, self.language, rows[0].text if is_table else "", earlier)
                ]
                earlier = earlier if is_table else row.text
        self.claims = [claim for stated in self.stated.values() for claim in stated]
        self.places = {claim: self._places(claim) for claim in self.claims}
        self.shown: set[Claim] = set()
        """The results whose working is shown, and is right."""
        self.wrong: dict[Claim, float] = {}
        """The sums that are wrong, each with its true value."""
        self._recompute()

    def fails(self, claim: Claim) -> bool:
        """Return whether a figure is held against the answer."""
        if (settled := self.settled(claim)) is not None:
            return settled
        return bool(self.model.verdict.scores([self.features(claim)])[0] > 0)

    def settled(self, claim: Claim) -> bool | None:
        """Return whether a figure fails, if that needs no weighing."""
        if claim in self.wrong or claim in self.shown:
            return claim in self.wrong
        if claim.is_estimate and not self.places[claim] and not self._relays_estimate(claim):
            return False
        was_sent_back = any(
            (one.values, one.days) == (claim.figure.values, claim.figure.days) for one in self.failed
        )
        if was_sent_back and not (self.places[claim] or self._follows(claim)):
            return True
        return None

    def _relays_estimate(self, claim: Claim) -> bool:
        """Return whether "an estimated 900 people" stands in the place of the source's own estimate."""
        rival = self.copying[claim].rival
        return rival is not None and bool(ESTIMATE.search(rival.page.passage(rival.figure.start)))

    def is_result(self, claim: Claim) -> bool:
        """Return whether a figure is given as following from the answer's others: a total, or a change in percent."""
        if claim.figure.unit == "%" and claim.cues & {"less", "more"}:
            amounts = [other.figure.dimension for other in self.stated[claim.sentence.start]]
            return any(amounts.count(each) == 2 for each in amounts if each not in ("", "%", "year"))
        return bool(claim.header) and claim.figure.kind == "number" and "total" in claim.cues

    def source(self, claim: Claim) -> Place | None:
        """Return the place on a cited page from which a figure is most likely copied."""
        best = self.copying[claim].best if self.places[claim] else None
        return best if best and best.page in self.cited else None

    def features(self, claim: Claim) -> Features:
        others = [self.copying[other] for other in self._around(claim)]
        taken = {other.best.key for other in others if other.chance > _LIKELY_COPY}
        derivation = self.derivations.get(claim)
        used = {place for one in derivation.operands for place in one.places} if derivation else set()
        beside = [other for other in self.stated[claim.sentence.start] if other is not claim]
        found = verdict.describe(claim) | self.copying[claim].features(taken, self._implied, used)
        found |= derivation.features() if derivation else {}
        twins = [other for other in others if other.claim.figure.values == claim.figure.values != ()]
        found |= flags(
            repeats_a_result=any(self._follows(other.claim) for other in twins),
            repeats_a_copy=any(other.chance > _LIKELY_COPY for other in twins),
            builds_on_doubt=derivation and any(one.is_open and not any(map(self._follows, one.claims)) for one in derivation.operands),
        )
        loose = [other for other in others if other.chance < _LIKELY_COPY and not self._follows(other.claim)]
        found["others unexplained"] = log1p(len(loose))
        found["figures"] = log1p(len(others)) / 3
        if derivation:
            luck, copying = derivation.problem.target.by_luck, self.copying[claim]
            found["odds in all"] = log((copying.chance + copying.chances[-1] * (derivation.chance + derivation.chances[-1] * luck)) / luck + 1e-4) / 4
            found["odds with any operand"] = log(derivation.given(self.claims).odds + 1e-3) / 4
        found["share copied"] = sum(other.chance for other in others) / (len(others) + 1)
        return (
            found
            | flags(
                cited=self.evidence.is_cited(claim.sentence),
                cites_pages=self.cited,
                has_runs=self.evidence.runs,
                has_code=self.has_code,
                has_thread=self.evidence.told.figures,
                has_actions=self.evidence.actions,
                asks_with_figures=self.evidence.asked.figures,
                estimate=claim.is_estimate,
            is_result=self.is_result(claim),
            absent_though_linked=claim.sentence.links and not self.places[claim],
                beside_a_copy=any(self.places[other] for other in beside),
                in_pieces=any(page.has_pieces(claim) for page in self._origins(claim)),
                paired_otherwise=any(page.pairs_otherwise(claim) for page, _ in self.places[claim]),
                repeated=any(other.claim.figure.values == claim.figure.values != () for other in others),
                is_operand=any(claim in one.claims for each in self._sure for one in each.operands),
            )
            | {f"stands in {self._origins(claim)[page]}": 1 for page, _ in self.places[claim]}
        )

    # Looking a figure up.

    def _origins(self, claim: Claim) -> dict[Page, str]:
        """Name each text from which a figure may come."""
        evidence = self.evidence
        own = dict.fromkeys(
            evidence.cited_by(claim.sentence), "linked" if claim.sentence.links else "covering"
        )
        others = self.cited or {
            page: key for key in [*evidence.sources][-_MOST_PAGES:] for page in evidence.pages(key)
        }
        kind = "other page" if claim.sentence.links else "page"
        pages = own | {page: kind for page in [*others][:_MOST_PAGES] if page not in own}
        return pages | {
            evidence.asked: "request",
            evidence.told: "thread",
            evidence.printed: "output",
            self.code: "code",
        }

    def _places(self, claim: Claim) -> list[Place]:
        # A program prints its amounts with no sign of a currency.
        bare = replace(claim, figure=replace(claim.figure, unit=""))
        found = [
            Place(page, figure)
            for page, origin in self._origins(claim).items()
            for figure in page.places(bare if origin in ("output", "code") else claim)
        ]
        return list({place.key: place for place in found}.values())

    @cached_property
    def copying(self) -> dict[Claim, Copying]:
        return {claim: self._look_up(claim) for claim in self.claims}

    def _look_up(self, claim: Claim) -> Copying:
        origins, agreeing = self._origins(claim), self.places[claim]
        places = copies.candidates(claim, [*origins], agreeing)
        neighbours = {other: self.places[other] for other in self._around(claim)}
        pieces = copies.describe(claim, places, origins, neighbours, self.evidence.request)
        pieces.append({f"no copy, {name}": value for name, value in verdict.describe(claim).items()})
        return Copying(claim, places, len(agreeing), pieces, softmax(self.model.copies.scores(pieces)))

    def _around(self, claim: Claim) -> list[Claim]:
        at = self.claims.index(claim)
        return [other for other in self.claims[max(0, at - _REACH) : at + _REACH] if other is not claim]

    # Working a figure out.

    def _recompute(self) -> None:
        for stated in self.stated.values():
            for claim, value, is_right in arithmetic.equations(stated):
                if is_right:
                    self.shown.add(claim)
                else:
                    self.wrong[claim] = value
        for claim in [one for one in self.claims if not (self.places[one] or one in self.shown)][
            :_MOST_SEARCHES
        ]:
            if change := arithmetic.on_wrong_base(claim, self._around(claim)):
                self.wrong[claim] = change

    @cached_property
    def derivations(self) -> dict[Claim, Derivation]:
        """A result may build on those that already follow. What is then left may also build on any earlier one."""
        wanted = [claim for claim in self.claims if self._may_be_result(claim)][:_MOST_SEARCHES]
        found = {claim: derivation for claim in wanted if (derivation := self._search(claim))}
        trusted = set(self.shown)
        for odds in _TRUSTED_ODDS:
            for claim in [claim for claim in found if claim not in trusted]:
                found[claim] = found[claim].given(trusted)
                if found[claim].odds > odds:
                    trusted.add(claim)
        for claim in [claim for claim in found if claim not in trusted]:
            found[claim] = found[claim].given({*trusted, *self.claims[: self.claims.index(claim)]})
        return found

    def _may_be_result(self, claim: Claim) -> bool:
        is_amount = claim.figure.kind != "word" or claim.figure.dimension or "multiple" in claim.cues
        return bool(is_amount) and claim not in self.shown and self.copying[claim].chance < _SURE_COPY

    def _search(self, claim: Claim) -> Derivation | None:
        if not (target := as_operand(claim.figure, self._year)):
            return None
        operands = Operands(claim, target, self.evidence.request, self._year)
        operands.add_answer({other: self._standing(other) for other in self._around(claim)})
        for page, origin in self._origins(claim).items():
            operands.add_page(page, origin)
        offered = operands.chosen()
        problem = pose(operands, offered, self.evidence.request)
        return Derivation(problem, offered, search(problem, self.model.derivations))

    def _standing(self, claim: Claim) -> str:
        if self.places[claim]:
            return "copied" if self.copying[claim].chance > _LIKELY_COPY else "stands"
        return "chosen" if _is_premise(claim) else "open"

    def _follows(self, claim: Claim) -> bool:
        return claim in self.shown or (claim in self.derivations and self.derivations[claim].odds > 1)

    @cached_property
    def _sure(self) -> list[Derivation]:
        return [each for each in self.derivations.values() if each.odds > 1]

    @cached_property
    def _implied(self) -> set[tuple[Page, int]]:
        return {
            place for each in self._sure for one in each.operands if not one.claims for place in one.places
        }

    @cached_property
    def _year(self) -> int:
        texts = [self.evidence.own, *self.cited]
        years = Counter(
            day.year for page in texts for figure in page.figures for day in figure.days if day.year
        )
        return max(years, key=years.__getitem__, default=datetime.now(UTC).year)


def _is_premise(claim: Claim) -> bool:
    """Return whether the author may have chosen a figure, as in "for each 1,000 calls" or "assuming 30 days"."""
    is_round = re.fullmatch("10*", claim.figure.digits.replace(",", "")) and not claim.figure.dimension
    return bool(is_round) or claim.figure.kind == "word" or claim.is_estimate or "supposed" in claim.cues
