"""The figures that one slip of the pen turns a figure into."""

from agents.evidence.scoring.problem import digits


def slips(value: float) -> set[float]:
    """Return the figures that differ in one significant digit, in the order of two, or by a factor of ten."""
    ours, exponent = digits(value), f"{value:e}".partition("e")[2]
    changed = [ours[:at] + new + ours[at + 1 :] for at in range(len(ours)) for new in "0123456789"]
    changed += [ours[:at] + ours[at + 1] + ours[at] + ours[at + 2 :] for at in range(len(ours) - 1)]
    found = {float(f"{each[0]}.{each[1:]}e{exponent}") for each in changed if each[0] != "0"}
    return (found | {value * 10, value / 10}) - {value}
