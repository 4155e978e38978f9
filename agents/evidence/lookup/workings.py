"""The working that a sentence shows, such as "40 hosts × $18 = $720", worked out again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from simpleeval import simple_eval  # type: ignore[import-untyped]

from agents.evidence.lookup.claims import Claim
from agents.evidence.text.markdown import filled
from agents.evidence.text.sentences import LINK

_PLAIN = str.maketrans("（）＝＋✕·", "()=+××")
_PYTHON = str.maketrans("×x÷−–⁰¹²³⁴⁵⁶⁷⁸⁹", "**/--0123456789") | {ord("^"): "**"}
_OPERATOR = re.compile(r"[×*+÷−^]|(?<![a-z])x(?![a-z])| [-–/] |^/$")
_UNREAD_OPERATOR = re.compile(r"(?:[×*+÷−^%√/!@–~〜-]|\b(?:at|of|à|zu|je|von|de)|^ to)[( ]*$")
_POWER = re.compile(r"\)?([⁰¹²³⁴-⁹]{1,3})")
_NO_LABEL = re.compile(r"[=|;:\n!%√，；：]|, ")
_EQUALS = re.compile(r"[^=\d|,;:×+]{0,24}[=≈][\s*_~]*(?:about |roughly )?")
_GOES_ON = re.compile(r" ?[×*+÷−^/–-] ?[$€£]?\d")
_ASIDE = re.compile(r"(?<=[^\s×x*+÷−–/^=≈:：|(-]) ?(\((?:[^()]|\([^()]*\))*)\)(?! ?[×÷^⁰¹²³⁴-⁹])")
"""Brackets that follow no operator, as in "$438 for the hotel (2 × $219) + $64"."""
_LONGEST_LABEL, _MOST_OPERANDS = 30, 100


@dataclass
class Working:
    formula: str
    """In Python, with "{}" for each operand."""
    operands: Sequence[Claim]
    result: Claim | None
    """The figure after its equals sign."""

    @cached_property
    def value(self) -> float | None:
        """What the numbers come to as they are written, or None if that cannot be told."""
        shares = [one.figure.unit == "%" for one in self.operands]
        # "$100 + 19%" may add a tax, and "2% + $35" a fee on an amount that it does not name.
        terms = self.formula.replace(" ", "").format(*("%" if is_share else "n" for is_share in shares))
        if re.search(r"(?:^|[-+(])%(?:[-+]|$)", terms) and not all(shares):
            return None
        return self._evaluate([1] * len(shares))

    @property
    def mixes_units(self) -> bool:
        """Whether a factor may be hidden, as in "500 MB ÷ 100 Mbps = 40 s"."""
        units = {one.figure.measure for one in [*self.operands, self.result] if one}
        units |= {("duration", one.figure.period) for one in self.operands if one.figure.period}
        return len(units - {None}) > 1

    def gives(self, claim: Claim) -> bool:
        """Its own result may also be in a larger unit that the operands do not name, or be rounded up or down."""
        values = self._readings(claim)
        if claim is self.result and self.value:
            has_duration = any(one.figure.family == "duration" for one in self.operands)
            values += [self.value / size for size in (1e3, 1024, 1e6, 60 if has_duration else 1)]
            if "/" in self.formula and claim.figure.family == "count":
                values += [self.value // 1, self.value // 1 + 1]
        return claim.is_among(values)

    def correction(self, result: Claim) -> float | None:
        """Return what a result that it does not give should have been, or None if a hidden factor may explain it."""
        stated = result.figure.values[0]
        nearest = min(self._readings(result), key=lambda value: abs(value - stated))
        is_near = stated / 2 < nearest < stated * 2 and not any(one.figure.period for one in self.operands)
        return nearest if is_near or not self.mixes_units else None

    def _readings(self, claim: Claim) -> list[float]:
        value = self.value or 0
        in_points = [100 * value] if all(one.figure.unit == "%" for one in self.operands) else []
        return [*sorted(claim.ways_to_write(value)), *in_points, self._in_base_units / claim.figure.size]

    @cached_property
    def _in_base_units(self) -> float:
        """The value in metres, seconds and so on: "$90/h × 40 min" is $60."""
        return self._evaluate([one.figure.size / (one.figure.period or 1) for one in self.operands]) or 0

    def _evaluate(self, sizes: Sequence[float]) -> float | None:
        figures = [one.figure for one in self.operands]
        if not all(figure.values and figure.kind != "name" for figure in figures):
            return None
        numbers = [
            figure.values[0] * size / (100 if figure.unit == "%" else 1)
            for figure, size in zip(figures, sizes, strict=True)
        ]
        unclosed = self.formula.count("(") - self.formula.count(")")
        try:
            return float(abs(simple_eval(self.formula.format(*numbers) + ")" * unclosed)))
        except Exception:  # noqa: BLE001 (what simpleeval cannot read is not a sum that we can judge)
            return None


def workings(stated: Sequence[Claim]) -> Iterator[Working]:
    """`stated` holds the figures of one sentence. An aside is read apart from the words around it."""
    stated = [claim for claim in stated if not (claim.figure.kind == "word" and claim.after[:1] == "-")]
    text = stated[0].sentence.text.translate(_PLAIN) if len(stated) > 1 else ""
    asides = list(_ASIDE.finditer(text))
    outside = filled(text, [aside.span() for aside in asides], LINK)
    opened_at = {at: aside.start(1) for aside in asides for at in range(*aside.span(1))}
    by_aside = defaultdict[int | None, list[Claim]](list)
    for claim in stated:
        by_aside[opened_at.get(claim.figure.start)].append(claim)
    for start, claims in by_aside.items():
        found = _read(claims, outside, 0) if start is None else _read(claims, text, start)
        yield from (one for one in found if 1 < len(one.operands) <= _MOST_OPERANDS and one.value is not None)


def _read(stated: Sequence[Claim], text: str, end: int) -> Iterator[Working]:
    formula, operands = "", list[Claim]()
    for claim in stated:
        gap = text[end : claim.figure.start].replace("**", "").replace(LINK, "")
        end = claim.figure.end
        operators, brackets = _OPERATOR.findall(gap), re.sub(r"[^()]", "", re.sub(r"\([^()]*\)", "", gap))
        closing, opening = ")" * brackets.count(")"), "(" * brackets.count("(")
        if power := _POWER.match(gap):
            closing += "**" + power[1].translate(_PYTHON)
        if operands and len(operators) == 1 and len(gap) < _LONGEST_LABEL and not _NO_LABEL.search(gap):
            formula += closing + operators[0].translate(_PYTHON) + opening + "{}"
            operands.append(claim)
            continue
        is_result = claim.figure.values and _EQUALS.fullmatch(gap) and not _GOES_ON.match(claim.after)
        yield Working(formula + closing, operands, claim if is_result else None)
        is_cut_short = _UNREAD_OPERATOR.search(gap) and gap.strip() not in ("-", "*")
        formula, operands = "unknown" if is_cut_short else opening + "{}", [claim]
    yield Working(formula, operands, None)
