"""The working that a sentence shows, such as "40 hosts × $18 = $720", worked out again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from simpleeval import simple_eval  # type: ignore[import-untyped]

from agents.evidence.lookup.claims import Claim
from agents.evidence.text.markdown import filled

_PLAIN = str.maketrans("（）＝＋✕·", "()=+××")
_PYTHON = str.maketrans("×x÷−–", "**/--")
_OPERATOR = re.compile(r"[×*+÷−]|(?<![a-z])x(?![a-z])| [-–/] |^/$")
_UNREAD_OPERATOR = re.compile(r"(?:[×*+÷−^%√/!@-]|\b(?:at|of|à|zu|je|von|de))[( ]*$")
_NO_LABEL = re.compile(r"[=|;:\n!^%√，；：]|, ")
_EQUALS = re.compile(r"[^=\d|,;:×+]{0,24}[=≈][\s*_~]*(?:about |roughly )?")
_GOES_ON = re.compile(r" ?[×*+÷−^/-] ?\d")
_ASIDE = re.compile(r"(?<=[^\s×x*+÷−–/=≈:：|(-]) ?\((?:[^()]|\([^()]*\))*\)(?! ?[×÷])")
"""Brackets that follow no operator, as in "$438 for the hotel (2 × $219) + $64"."""
_LONGEST_LABEL = 30


@dataclass
class Working:
    operands: Sequence[Claim]
    value: float
    result: Claim | None
    """The figure after its equals sign."""

    @property
    def converts(self) -> bool:
        """Whether units may hide a factor, as in "1.8 TB × 8 ÷ 500 Mbps"."""
        return any(one.figure.measure for one in self.operands)

    def gives(self, claim: Claim) -> bool:
        """The figure may be in another unit than the operands, or carry a multiplier that they leave out."""
        sizes, figure = [one.figure.size for one in self.operands if one.figure.measure], claim.figure
        factors = [size / figure.size for size in sizes if figure.measure]
        if claim is self.result:
            factors += [1e-3, 1 / 1024, 1e-6, *([1 / 60] if sizes and not figure.dimension else [])]
        return claim.is_value(self.value) or claim.is_among(self.value * factor for factor in factors)


def workings(stated: Sequence[Claim]) -> Iterator[Working]:
    """`stated` holds the figures of one sentence. An aside is read apart from the words around it."""
    stated = [claim for claim in stated if not (claim.figure.kind == "word" and claim.after[:1] == "-")]
    text = stated[0].sentence.text.translate(_PLAIN) if len(stated) > 1 else ""
    asides = [match.span() for match in _ASIDE.finditer(text)]
    outside = list(stated)
    for start, end in asides:
        inside = [claim for claim in stated if start <= claim.figure.start < end]
        outside = [claim for claim in outside if claim not in inside]
        yield from _read(inside, " " * text.index("(", start) + text[text.index("(", start) : end - 1])
    yield from _read(outside, filled(text, asides, "\0"))


def _read(stated: Sequence[Claim], text: str) -> Iterator[Working]:
    expression, operands, end = "", list[Claim](), 0
    for claim in stated:
        gap = re.sub(r"\*\*|\0", "", text[end : claim.figure.start])
        end = claim.figure.end
        operators, brackets = _OPERATOR.findall(gap), re.sub(r"[^()]", "", re.sub(r"\([^()]*\)", "", gap))
        closing, opening = ")" * brackets.count(")"), "(" * brackets.count("(")
        if operands and len(operators) == 1 and len(gap) < _LONGEST_LABEL and not _NO_LABEL.search(gap):
            expression += closing + operators[0].translate(_PYTHON) + opening + _number(claim)
            operands.append(claim)
            continue
        is_result = _EQUALS.fullmatch(gap) and not _GOES_ON.match(claim.after)
        yield from _evaluated(expression + closing, operands, claim if is_result else None)
        is_cut_short = _UNREAD_OPERATOR.search(gap) and gap.strip() not in ("-", "*")
        expression, operands = "unknown" if is_cut_short else opening + _number(claim), [claim]
    yield from _evaluated(expression, operands, None)


def _number(claim: Claim) -> str:
    figure = claim.figure
    if not figure.values or re.match("[⁰¹²³⁴-⁹⁻]", claim.after):
        return "unknown"
    return f"{figure.values[0]!r}e-2" if figure.unit == "%" else repr(figure.values[0])


def _evaluated(expression: str, operands: Sequence[Claim], result: Claim | None) -> Iterator[Working]:
    shares = [one for one in operands if one.figure.unit == "%"]
    # "$100 + 19%" may add a tax, and "2% + $35" a fee on an amount that it does not name.
    adds_share = re.search(r"(?:^|[-+(]) ?[\d.]+e-2(?: ?[-+]|$)", expression)
    if len(operands) < 2 or (adds_share and len(shares) < len(operands)):
        return
    try:
        value = simple_eval(expression + ")" * (expression.count("(") - expression.count(")")))
    except Exception:  # noqa: BLE001 (what simpleeval cannot read is not a sum that we can judge)
        return
    yield Working(operands, abs(value), result)
