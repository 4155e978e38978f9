"""Judges an answer's figures. Each is looked up, then worked out, and what is left fails if it needed backing."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise

from agents.evidence.ledger import Evidence
from agents.evidence.lookup import arithmetic, locales
from agents.evidence.lookup.claims import Claim, claims
from agents.evidence.lookup.derivations import PERIODS, Doubt, Inputs, follows, slips
from agents.evidence.lookup.figures import Figure, figures
from agents.evidence.lookup.labels import fit, labels, topic
from agents.evidence.lookup.pages import Page
from agents.evidence.lookup.rivals import Place, are_alike, is_contradicted
from agents.evidence.text.sentences import Sentence

_SUPPOSED = re.compile(
    r"\b(?:if|[wc]ould|should|might|try|set (?:the|a|it to)|aim|say|suggest|recommend|consider"
    r"|assum\w+|typical\w*|usually|often|e\.g|example"
    r"|wenn|falls|würde\w*|sollte\w*|si|conseill\w+|recom\w+)\b|\bI['’]d\b|なら|場合|すすめ|例え|建议|如果|假设|通常",
    re.I,
)
_TOTAL = re.compile(r"total|\bsum|gesamt|итог|合計|合计|总|총", re.I)
_STEPS, _MOST_SUMS = 4, 100
"""How long a chain of sums is followed, and how many figures are tried at each step."""
_SENTENCE_COST, _NEAR_COST, _PAGE_COST, _UNRELATED_COST = 1, 2, 3, 5
"""What it costs a derivation to take an input from its sentence, the answer or thread, or a page."""
_RELATED = 0.6
"""Two figures are said of the same thing if their labels fit this well."""


class FigureCheck:
    def __init__(
        self, sentences: Sequence[Sentence], evidence: Evidence, failed: Collection[str], code: Sequence[str]
    ) -> None:
        self.evidence = evidence
        self.language = locales.language_of(" ".join(sentence.text for sentence in sentences))
        self.failed = [figure for text in failed for figure in figures(text, self.language)]
        ran = [text for run in evidence.runs[-1:] for text in run.code.values()]
        self.code = Page("\n".join([*code, *ran]))
        self.cited = {page: key for one in sentences for page, key in evidence.cited_by(one).items()}
        self.stated: dict[int, list[Claim]] = {}
        """The figures of each sentence, by where it starts."""
        for is_table, group in groupby(sentences, lambda sentence: sentence.block.row):
            rows = list(group)
            header = rows[0].text if is_table else ""
            self.stated |= {row.start: list(claims(row, self.language, header)) for row in rows}
        self.claims = [claim for stated in self.stated.values() for claim in stated]
        self.places = {claim: self._places(claim) for claim in self.claims}
        self.used = {place for places in self.places.values() for place in _starts(places)}
        self.quoted = {claim for claim in self.claims if self._is_stated(claim)}
        self.backed = set(self.quoted)
        self.wrong: dict[Claim, float] = {}
        """The sums that are wrong, each with its true value."""
        self._work_out()

    def fails(self, claim: Claim) -> bool:
        """Return whether a figure is held against the answer."""
        figure = claim.figure
        if claim in self.wrong or claim in self.backed:
            return claim in self.wrong
        if claim.is_estimate:
            # "An estimated 900 people" reports the page's figure, where the page has one.
            return "estimated" in claim.before and not figure.unit and self._is_bad_copy(claim)
        if figure.kind in ("word", "name"):
            is_count = figure.kind == "name" or (figure.values[0] > 2 and self.language in ("", "en"))
            return is_count and figure.unit != "%" and self._is_contradicted(claim)
        if self.evidence.is_cited(claim.sentence):
            return True
        if self.is_result(claim) and not follows(claim, self._inputs(claim, self.claims)):
            return True
        repeated = any((one.values, one.days) == (figure.values, figure.days) for one in self.failed)
        if not (repeated or self._is_finding(claim)):
            return False
        read = (page for key in self.evidence.sources for page in self.evidence.pages(key))
        return bool(self.places[claim]) or not any(page.places(claim) for page in read)

    # Looking a figure up.

    def _pages(self, claim: Claim) -> list[Page]:
        """Return the pages on which a figure may stand. One with no link of its own may be from any that is cited."""
        return list(self.evidence.cited_by(claim.sentence) if claim.sentence.links else self.cited)

    def _places(self, claim: Claim) -> list[Place]:
        texts = [*self._pages(claim), self.evidence.own]
        return [Place(page, figure) for page in texts for figure in page.places(claim)]

    def _is_stated(self, claim: Claim) -> bool:
        if places := self.places[claim]:
            page, figure = max(places, key=lambda place: fit(claim.labels, place.labels))
            if page.pairs_otherwise(claim) or (claim.figure.kind != "word" and self._is_contradicted(claim)):
                return False
            if key := self.cited.get(page):
                self.evidence.passages.setdefault(key, []).append(page.passage(figure.start))
            return True
        is_factor = "×" in claim.before[-2:] + claim.after[:2] and not claim.figure.is_money
        if is_factor and (claim.figure.values <= (12,) or claim.figure.values[0] in PERIODS):
            return True  # In shown working, these are the author's own.
        # A program prints its amounts with no sign of a currency, and code holds the author's own choices.
        bare = replace(claim, figure=replace(claim.figure, unit=""))
        if self.evidence.printed.places(bare):
            return True
        is_in_code = not claim.sentence.links and self.code.places(bare)
        is_in_pieces = any(page.has_pieces(claim) for page in [*self._pages(claim), self.evidence.own])
        return bool(is_in_code or is_in_pieces) and not self._is_contradicted(claim)

    def _rivals(self, claim: Claim) -> list[Place]:
        """Return the figures of the same kind of which the answer makes no use."""
        own, is_missing = self.evidence.own, not self.places[claim]
        return [
            Place(page, other)
            for page in [*self._pages(claim), own]
            for other in page.related(claim)
            if (page, other.start) not in self.used
            and are_alike(claim.figure, other, may_be_bare=page is own and is_missing)
            and (is_missing or page is not own or other.digits not in self.evidence.request)
        ]

    def _is_contradicted(self, claim: Claim) -> bool:
        return is_contradicted(claim, self.places[claim], self._rivals(claim), self.evidence.request)

    def _is_bad_copy(self, claim: Claim) -> bool:
        """Return whether one slip turns a rival into this figure. A short figure is near many by chance."""
        figure = claim.figure
        if figure.days:
            days = [day for rival in self._rivals(claim) for day in rival.figure.days]
            return any(day.month == figure.days[0].month or day[::2] == figure.days[0][::2] for day in days)
        if figure.kind == "version":
            series = figure.digits.rpartition(".")[0]
            return any(rival.figure.digits.rpartition(".")[0] == series for rival in self._rivals(claim))
        near = {slip for value in figure.values[:1] for slip in slips(value)}
        length = len(re.sub(r"\D", "", figure.digits).strip("0"))
        is_long = length > 2 or (figure.values > (12,) and not (figure.unit and figure.values < (1000,)))
        return any(
            is_long or fit(claim.labels, rival.labels) >= _RELATED or self._is_translated(claim, rival)
            for rival in self._rivals(claim)
            for value in rival.figure.values
            if value in near or (length > 1 and value > 100 and float(f"{value:.{length}g}") in near)
        )

    def _is_translated(self, claim: Claim, place: Place) -> bool:
        """Labels cannot fit across languages."""
        return bool(claim.sentence.links) and place.page in self.cited and place.page.is_foreign(claim)

    # Working a figure out.

    def _work_out(self) -> None:
        for stated in self.stated.values():
            for claim, value, is_right in arithmetic.equations(stated):
                if is_right:
                    self.backed.add(claim)
                else:
                    self.wrong[claim] = value
        for claim in self._open()[:_MOST_SUMS]:
            if change := arithmetic.on_wrong_base(claim, self._around(claim)):
                self.wrong[claim] = change
        premises = set(filter(self._is_premise, self._open()))
        for _ in range(_STEPS):
            known = len(self.backed)
            for claim in self._open()[:_MOST_SUMS]:
                if follows(claim, self._inputs(claim, self.backed | premises), self._doubt(claim)):
                    self.backed.add(claim)
            for hours, minutes in pairwise(self.claims):
                whole = arithmetic.in_minutes(hours, minutes)
                if whole and (self._places(whole) or follows(whole, self._inputs(minutes, self.backed))):
                    self.backed |= {hours, minutes}
            if len(self.backed) == known:
                break

    def _open(self) -> list[Claim]:
        return [claim for claim in self.claims if claim not in self.backed and claim not in self.wrong]

    def _around(self, claim: Claim) -> list[Claim]:
        at = self.claims.index(claim)
        return [other for other in self.claims[max(0, at - 40) : at + 40] if other is not claim]

    def _doubt(self, claim: Claim) -> Doubt:
        if self.places[claim] or claim.figure.kind == "year":
            return Doubt.STRONG
        # A count from the request, or another page's figure, is more often copied than reached by chance.
        value, dimension = claim.figure.values, claim.figure.dimension
        elsewhere = [one for page in self.cited for one in page.related(claim) if one.dimension == dimension]
        if dimension and any(one.values == value for one in [*self.evidence.asked.figures, *elsewhere]):
            return Doubt.STRONG
        if not self._is_bad_copy(claim):
            return Doubt.NONE
        is_copied = self.evidence.is_cited(claim.sentence) and not self.evidence.asked.figures
        return Doubt.STRONG if is_copied else Doubt.SOME

    def _inputs(self, claim: Claim, trusted: Collection[Claim]) -> Inputs:
        """Price each figure that this one may follow from. The nearer it stands, the less it costs."""
        around, given = self._around(claim), self.evidence.premises
        near = [other for other in around if other in trusted or other.figure.kind == "word"]
        own = [other.figure for other in near if other.sentence is claim.sentence]
        answer, thread = [other.figure for other in near], given.figures[-30:]
        costs = [(one, _SENTENCE_COST) for one in own] + [(one, _NEAR_COST) for one in answer + thread]
        named = {other.figure.unit for other in near if other in self.quoted and other.figure.is_money}
        topics = labels(heading=given.text[-300:]) | claim.labels
        for page in self._pages(claim)[:10]:
            for figure in page.related(claim):
                is_related = fit(topics, page.labels(figure)) >= _RELATED
                # An answer that names its prices works from those.
                cost = _PAGE_COST if is_related else _UNRELATED_COST
                costs.append((figure, cost + (figure.unit in named)))
        # A figure that is merely quoted elsewhere, perhaps of another product, is no result.
        if not any(other.figure.values == claim.figure.values for other in near if other not in self.quoted):
            costs = [(figure, cost) for figure, cost in costs if not _is_same(figure, claim.figure)]
        column = [other for other in near if other.column == claim.column]
        results = {(other.sentence.start, other.figure.dimension): other.figure for other in column}
        lists = [own, list(results.values()), answer, thread]
        stated = [other.figure for other in around]
        return Inputs(costs, lists, stated, thread, self.evidence.own.text[-5000:])

    # Which of the rest needed backing.

    def _is_premise(self, claim: Claim) -> bool:
        """Return whether the author chose a figure, as in "for each 1,000 calls" or "assuming 30 days"."""
        is_round = re.fullmatch("10*", claim.figure.digits.replace(",", "")) and not claim.figure.dimension
        is_chosen = is_round or claim.sentence.is_advice or _SUPPOSED.search(claim.sentence.text)
        return claim.is_estimate or (bool(is_chosen) and not self.evidence.is_cited(claim.sentence))

    def is_result(self, claim: Claim) -> bool:
        """Return whether a figure is given as following from the answer's others: a total, or a change in percent."""
        if claim.figure.unit == "%" and any(arithmetic.direction(claim)):
            amounts = [other.figure.dimension for other in self.stated[claim.sentence.start]]
            return any(amounts.count(each) == 2 for each in amounts if each not in ("", "%", "year"))
        cells = [other for other in self.claims if other.header == claim.header]
        is_total = claim.header and _TOTAL.search(claim.heading + topic(claim.before))
        return bool(is_total) and claim.figure.kind == "number" and len(cells) > 2

    def _is_finding(self, claim: Claim) -> bool:
        """Return whether an uncited figure is given as drawn from the ledger, and not as advice or common knowledge."""
        figure = claim.figure
        if self._is_premise(claim) or not self._draws_on_ledger:
            return False
        if self.places[claim] or self._is_bad_copy(claim):
            return True
        # Most small numbers are the author's own counts and choices.
        if figure.values <= (12,) and not figure.unit and claim.text.isdigit():
            return False
        beside = (other for other in self.stated[claim.sentence.start] if other.figure.kind != "word")
        has_company = any(other in self.backed for other in beside)
        printed = (rival for rival in self._rivals(claim) if rival.page is self.evidence.own)
        is_amount = figure.unit or (figure.measure and any(rival.figure.measure for rival in printed))
        return figure.kind == "number" and not claim.is_version and bool(is_amount or has_company)

    @cached_property
    def _draws_on_ledger(self) -> bool:
        """The request's own counts make no answer a report: "301 or 302?" is answered from common knowledge."""
        evidence = self.evidence
        found = [claim for claim in self.quoted if self.places[claim] and claim.figure.kind != "word"]
        has_found = any(not evidence.asked.places(claim) for claim in found)
        return bool(self.cited or evidence.runs or evidence.actions or has_found)


def _starts(places: Sequence[Place]) -> list[tuple[Page, int]]:
    return [(page, figure.start) for page, figure in places]


def _is_same(figure: Figure, claimed: Figure) -> bool:
    is_alike = not figure.dimension or (figure.dimension, figure.size) == (claimed.dimension, claimed.size)
    return is_alike and figure.values == claimed.values
