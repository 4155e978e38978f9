"""Folds the checks that a part passed into one line, so that faults and warnings stand out."""

from collections import Counter
from collections.abc import Sequence

from agents.seam import Check


def folded(part: str, checks: Sequence[Check]) -> list[Check]:
    """A check that is not named after the part, such as one of its MCP servers, keeps its own line."""
    passed = [check for check in checks if check.ok and not check.warning and check.name.startswith(part)]
    if not passed:
        return list(checks)
    subjects = {check: check.name.removeprefix(part).strip() for check in passed}
    alike = Counter((subject.partition(" ")[0], check.detail) for check, subject in subjects.items())
    phrases = []
    for check, subject in subjects.items():
        kind = subject.partition(" ")[0]
        if (count := alike[kind, check.detail]) > 2:
            phrases.append(f"{count} {kind.removesuffix('s')}s {check.detail}")
        elif subject:
            phrases.append(f"{subject}: {check.detail}")
        else:
            phrases.append(check.detail)
    summary = Check(part, True, "; ".join(dict.fromkeys(phrases)))
    return [summary, *(check for check in checks if check not in subjects)]
