"""Sums that an answer shows, worked out again."""

import re
from collections.abc import Iterable, Iterator, Sequence

from simpleeval import simple_eval  # type: ignore[import-untyped]

from agents.evidence.lookup.claims import Claim

_OPERATOR = re.compile(r"[×✕·*+＋÷−]|(?<![a-z])x(?![a-z])| [-–/] |^/$")
_PYTHON = str.maketrans("×✕·x＋÷−–", "****+/--")
_EQUALS = re.compile(r"[^=\d|,;:×+]{0,24}[=＝≈][\s*_~]*(?:about |roughly )?")
_LESS = re.compile(
    r"\b(?:faster|slower|cheaper|less|lower|fewer|smaller|sav|down|fell|drop|decrease|günstiger|billiger|weniger|moins|menos|barat)"
    r"|便宜|安[いくか]|[少低減减降省]",
    re.I,
)
_MORE = re.compile(
    r"\b(?:faster|slower|more|higher|larger|dearer|up\b|rose|grew|increase|teurer|mehr|plus cher|caro)|[贵高増增涨]",
    re.I,
)
_DIFFERENCE = re.compile(
    r"differen|extra|over\b|left|remain|rest\b|unterschied|spar|écart|de plus|[差残剩]", re.I
)


def equations(stated: Sequence[Claim]) -> Iterator[tuple[Claim, float, bool]]:
    """Yield the result of each "40 hosts × $18 = $720" in a sentence, its true value, and whether it is that."""
    expression, start = "", 0
    for index, claim in enumerate(stated):
        gap = claim.sentence.text[stated[index - 1].figure.end if index else 0 : claim.figure.start].replace(
            "**", ""
        )
        operators, brackets = _OPERATOR.findall(gap), re.sub(r"[^()]", "", re.sub(r"\([^()]*\)", "", gap))
        closing, opening = ")" * brackets.count(")"), "(" * brackets.count("(")
        value = (
            repr(claim.figure.values[0]) if claim.figure.values and claim.figure.unit != "%" else "unknown"
        )
        if index - start > 1 and _EQUALS.fullmatch(gap) and not re.match(r" ?[×*+÷−^/-] ?\d", claim.after):
            try:
                result = abs(
                    simple_eval(
                        expression
                        + closing
                        + ")" * (expression.count("(") - (expression + closing).count(")"))
                    )
                )
            except Exception:  # noqa: BLE001 (what simpleeval cannot read is not a sum that we can judge)
                pass
            else:
                sizes = [one.figure.measure[1] for one in stated[start:index] if one.figure.measure]
                factors = [size / claim.figure.measure[1] for size in sizes if claim.figure.measure]
                factors += [1, 100 if claim.figure.unit == "%" else 1, 1 / 1000, 1 / 1024]
                yield claim, result, _among(claim, (result * factor for factor in factors))
        if index and len(operators) == 1 and len(gap) < 30 and not re.search(r"[=|;:\n!^%√]|, ", gap):
            expression += closing + operators[0].translate(_PYTHON) + opening + value
        else:
            cut_short = re.search(r"[×·*+÷−^%√/!-][( ]*$", gap) and gap.strip() not in ("-", "*")
            expression, start = "unknown" if cut_short else opening + value, index


def changes(claim: Claim, one: float, other: float) -> Iterator[float]:
    """Yield the difference as a share of the base that the words ask for: "cheaper" is a share of the dearer."""
    less, more = direction(claim)
    if one and other and (less or not more):
        yield 100 * abs(one - other) / max(one, other)
    if one and other and (more or not less):
        yield 100 * abs(one - other) / min(one, other)


def direction(claim: Claim) -> tuple[bool, bool]:
    """Return whether the words beside a figure speak of less, and whether they speak of more."""
    around = f"{claim.before[-16:]} {claim.after[:16]}"
    return bool(_LESS.search(around)), bool(_MORE.search(around))


def is_difference(claim: Claim) -> bool:
    return any(direction(claim)) or bool(_DIFFERENCE.search(f"{claim.before[-30:]} {claim.after[:20]}"))


def _among(claim: Claim, values: Iterable[float]) -> bool:
    ranges = claim.ranges(round_zeros=False)
    return any(low <= value <= high for value in values for low, high in ranges)
