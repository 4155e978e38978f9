"""An answer's figures, where each stands in the ledger, and which of its shown sums are right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import groupby, islice

from agents.evidence.ledger import Evidence
from agents.evidence.lookup import arithmetic, locales
from agents.evidence.lookup.claims import Claim, claims
from agents.evidence.lookup.pages import Page, Place
from agents.evidence.lookup.workings import workings
from agents.evidence.scoring.problem import CONSTANTS
from agents.evidence.text.sentences import Sentence

MOST_SEARCHES = 60
_MOST_WEIGHED, _MOST_PAGES, _REACH = 150, 10, 20
"""How many figures are weighed, how many pages bear on one, and how many figures to each side of it."""
_MOST_RELATED, _MOST_AGREEING = 70, 12
_HEAD_START = {"request": 1, "linked": 0.3, "covering": 0.2, "output": 0.1, "thread": 0.1}


class AnswerFigures:
    def __init__(self, sentences: Sequence[Sentence], evidence: Evidence, code: Sequence[str]) -> None:
        self.evidence = evidence
        self.language = locales.language_of(" ".join(sentence.text for sentence in sentences))
        ran = [text for run in evidence.runs[-1:] for text in run.code.values()]
        self.code, self.has_code = Page("\n".join(dict.fromkeys([*ran, *code]))), bool(code)
        self.cited = {page: key for one in sentences for page, key in evidence.cited_by(one).items()}
        self._related: dict[Claim, list[Place]] = {}
        self.stated = _by_sentence(sentences, self.language)
        """The figures of each sentence, by where it starts."""
        self.places = {claim: self._places(claim) for stated in self.stated.values() for claim in stated}
        found = (working for stated in self.stated.values() for working in workings(stated))
        self._workings = list(islice(found, _MOST_WEIGHED))
        self.shown: set[Claim] = set()
        """The results that were calculated, or whose working is shown and is right."""
        self.wrong: dict[Claim, float] = {}
        """The sums that are wrong, each with its true value."""
        self._recompute_sums()
        absent = [claim for claim, places in self.places.items() if not places and claim not in self.shown]
        self.searched, self.unsearched = absent[:MOST_SEARCHES], set(absent[MOST_SEARCHES:])
        self.weighed = self._most_in_doubt(self.searched)
        for claim in self.searched:
            if change := arithmetic.wrong_change(claim, self.around(claim)):
                self.wrong[claim] = change

    def origins(self, claim: Claim) -> dict[Page, str]:
        """Name each text from which a figure may come."""
        evidence, is_linked = self.evidence, bool(claim.sentence.links)
        others = dict.fromkeys(self._pages, "other page" if is_linked else "page")
        sentence = replace(claim.sentence, links=[claim.link]) if claim.link else claim.sentence
        own = dict.fromkeys(evidence.cited_by(sentence), "linked" if is_linked else "covering")
        thread = {
            evidence.asked: "request",
            evidence.told: "thread",
            evidence.printed: "output",
            self.code: "code",
        }
        return own | {page: name for page, name in others.items() if page not in own} | thread

    def related(self, claim: Claim) -> list[Place]:
        """Return the figures of the ledger that bear most on a claim, text by text and in their order."""
        if claim not in self._related:
            scores = {
                Place(page, figure): score + _HEAD_START.get(origin, 0)
                for page, origin in self.origins(claim).items()
                for figure, score in sorted(page.related(claim).items(), key=lambda pair: pair[0].start)
            }
            best = set(sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_RELATED])
            self._related[claim] = [place for place in scores if place in best]
        return self._related[claim]

    def agreeing(self, claim: Claim) -> list[Place]:
        """Return the places that have a claim's value. Of very many, the related ones come first."""
        places = self.places[claim]
        if len(places) <= _MOST_AGREEING:
            return places
        related = {place.key for place in self.related(claim)}
        return sorted(places, key=lambda place: place.key not in related)[:_MOST_AGREEING]

    def around(self, claim: Claim) -> list[Claim]:
        at = self.weighed.index(claim)
        return [other for other in self.weighed[max(0, at - _REACH) : at + _REACH] if other is not claim]

    def is_result(self, claim: Claim) -> bool:
        """Return whether a figure is given as following from the answer's others: a total, or a change in percent."""
        if claim.figure.unit == "%" and claim.cues & {"less", "more"}:
            own = [other for other in self.stated[claim.sentence.start] if other is not claim]
            earlier = [other for other in self.weighed if other.sentence.text == claim.earlier]
            return any(map(_has_two_amounts, [own] if own else [earlier, self.weighed]))
        return bool(claim.header) and claim.figure.kind == "number" and "total" in claim.cues

    def spare_results(self, claim: Claim) -> list[float]:
        """Return what was worked out, and yet the answer does not give, as the claim would write it."""
        return [written for result in self._spare for written in claim.ways_to_write(result)]

    def misses_result(self, claim: Claim) -> bool:
        """Return whether a figure is of about the size of a spare result, and so may be a bad copy of it."""
        values = claim.figure.values[:1]
        return any(one / 2 < value < one * 2 for one in self.spare_results(claim) for value in values)

    def has_wrong_unit(self, claim: Claim) -> bool:
        return any(page.has_in_other_unit(claim) for page in self.origins(claim))

    @cached_property
    def year(self) -> int:
        """The year that the sources' dates name most often."""
        dated = (figure for page in [self.evidence.own, *self.cited] for figure in page.figures)
        years = Counter(day.year for figure in dated for day in figure.days if day.year)
        return max(years, key=years.__getitem__, default=datetime.now(UTC).year)

    @cached_property
    def _pages(self) -> list[Page]:
        """The cited pages or, for an answer that cites none, those that were read last."""
        last = [*self.evidence.sources][-_MOST_PAGES:]
        return [*(self.cited or (page for key in last for page in self.evidence.pages(key)))][:_MOST_PAGES]

    @cached_property
    def _spare(self) -> list[float]:
        given, calculated = self.weighed, self.evidence.calculated
        spare = [value for value in calculated if not any(claim.is_value(value) for claim in given)]
        open_ended = (one for one in self._workings if not (one.result or one.mixes_units))
        return spare + [one.value for one in open_ended if one.value and not any(map(one.gives, given))]

    def _recompute_sums(self) -> None:
        for working in self._workings:
            if not (result := working.result):
                continue
            self.shown.update(filter(_is_constant, working.operands))
            if working.gives(result):
                self.shown.add(result)
                if self._is_calculated(result):  # Its inputs had a source, but these may be later steps.
                    self.shown.update(one for one in working.operands if not self.places[one])
            elif (correction := working.correction(result)) is not None:
                self.wrong[result] = correction
        self.shown.update(filter(self._is_worked_out, self.places))
        for claim, total in arithmetic.column_totals([*self.places]):
            if claim.is_among([total]):
                self.shown.add(claim)
            elif not self.places[claim] and claim not in self.shown and arithmetic.just_misses(claim, total):
                self.wrong[claim] = total

    def _is_worked_out(self, claim: Claim) -> bool:
        """A result may stand apart from its working, as in an answer that opens with it."""
        if claim.figure.kind not in ("number", "year") or claim in self.wrong:
            return False
        if self._is_calculated(claim):
            return True
        others = (one for one in self._workings if claim not in one.operands)
        return not self.places[claim] and any(one.gives(claim) for one in others)

    def _is_calculated(self, claim: Claim) -> bool:
        return any(map(claim.is_value, self.evidence.calculated))

    def _places(self, claim: Claim) -> list[Place]:
        # A program prints its amounts with no sign of a currency.
        bare = replace(claim, figure=replace(claim.figure, unit=""))
        origins = self.origins(claim)
        if claim.link and claim.figure.unit and "linked" in origins.values():
            del origins[self.evidence.asked]  # "Is it still $12?" does not put $12 on the page.
        found = [
            Place(page, figure)
            for page, origin in origins.items()
            for figure in page.places(bare if origin in ("output", "code") else claim)
        ]
        return list({place.key: place for place in found}.values())

    def _most_in_doubt(self, absent: Sequence[Claim]) -> list[Claim]:
        """Choose the figures that stand nowhere, then those beside them, then the first of the rest."""
        beside = [
            other for start in {one.sentence.start: 0 for one in absent} for other in self.stated[start]
        ]
        chosen = [*dict.fromkeys([*absent, *beside, *self.places])][:_MOST_WEIGHED]
        return sorted(chosen, key=lambda claim: claim.position)


def _has_two_amounts(stated: Sequence[Claim]) -> bool:
    counts = Counter(claim.figure.dimension for claim in stated)
    return any(count == 2 for dimension, count in counts.items() if dimension not in ("", "%", "year"))


def _is_constant(claim: Claim) -> bool:
    """The 12 of "$9 × 12 = $108" needs no source."""
    return claim.figure.family in ("count", "duration") and claim.figure.values[0] in CONSTANTS


def _by_sentence(sentences: Sequence[Sentence], language: str) -> dict[int, list[Claim]]:
    stated, earlier = {}, ""
    for is_table, group in groupby(sentences, lambda sentence: sentence.block.row):
        rows = list(group)
        for row in rows:
            stated[row.start] = [*claims(row, language, rows[0].text if is_table else "", earlier)]
            earlier = earlier if is_table else row.text
    return stated
