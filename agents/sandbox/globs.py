"""Matches paths against shell patterns with `**` and `{a,b}`.

It builds on `fnmatch`, which never backtracks. A glob library's regular expression for `*a*a*a*a*a*b` can
hold the interpreter for minutes, and the pattern comes from a model.
"""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice, product

MAX_ALTERNATIVES = 32
MAX_PATTERN_CHARACTERS = 300


def filter_paths(paths: Iterable[str], pattern: str) -> list[str]:
    """Keep the paths that match. A pattern with no slash matches at any depth. Raises `ValueError`."""
    alternatives = list(islice(_expand_braces(pattern), MAX_ALTERNATIVES + 1))
    if len(alternatives) > MAX_ALTERNATIVES or len(pattern) > MAX_PATTERN_CHARACTERS:
        raise ValueError("the pattern is too long or has too many alternatives")
    patterns = [_segments(alternative) for alternative in alternatives]
    if any(".." in segments for segments in patterns):
        raise ValueError("a pattern cannot lead out of its folder with `..`")
    return [path for path in paths if any(_matches(path.split("/"), segments) for segments in patterns)]


def _expand_braces(pattern: str) -> Iterator[str]:
    pieces = re.split(r"\{([^{}]*)\}", pattern)
    # The split leaves what was inside braces at the odd positions.
    choices = [piece.split(",") if position % 2 else [piece] for position, piece in enumerate(pieces)]
    return map("".join, product(*choices))


def _segments(pattern: str) -> list[str]:
    if "/" not in pattern:
        return ["**", pattern]
    return [segment for segment in pattern.split("/") if segment not in ("", ".")]


def _matches(names: list[str], segments: list[str]) -> bool:
    if segments and segments[-1] != "**" and not fnmatchcase(names[-1], segments[-1]):
        return False
    # It holds each number of names that the segments so far can stand for.
    consumed = {0}
    for segment in segments:
        if segment == "**":
            consumed = set(range(min(consumed), len(names) + 1))
        else:
            consumed = {n + 1 for n in consumed if n < len(names) and fnmatchcase(names[n], segment)}
        if not consumed:
            return False
    return len(names) in consumed
