"""The figures that one slip of the pen turns a figure into."""

from collections.abc import Iterable

from agents.evidence.scoring.problem import digits


def slips(value: float) -> set[float]:
    """Return the figures that differ in one significant digit, in the order of two, or by a factor of ten."""
    ours, exponent = digits(value), f"{value:e}".partition("e")[2]
    changed = [ours[:at] + new + ours[at + 1 :] for at in range(len(ours)) for new in "0123456789"]
    changed += [ours[:at] + ours[at + 1] + ours[at] + ours[at + 2 :] for at in range(len(ours) - 1)]
    found = {float(f"{each[0]}.{each[1:]}e{exponent}") for each in changed if each[0] != "0"}
    return (found | {value * 10, value / 10}) - {value}


def are_slips(value: float, results: Iterable[float]) -> list[bool]:
    """Say for each result whether one slip turns it into the value, once it is rounded as the value is."""
    near, places = slips(value), len(digits(value))
    return [float(f"{result:.{places}g}") in near for result in results]
