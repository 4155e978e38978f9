"""What is wrong with the souls, gathered so that one run reports all of it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from agents.seam import SetupError

MOST_SHOWN = 100

Problem = tuple[Path, int, str]


@dataclass
class Problems:
    found: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    """What the operator should know of files that load all the same."""

    def add(self, path: Path, line: int, text: str) -> None:
        self.found.append((path, line, text))

    def warn(self, path: Path, line: int, text: str) -> None:
        self.warnings.append((path, line, text))

    def raise_any(self) -> None:
        if self.found:
            raise SetupError("\n".join(described(self.found)))


def described(problems: Collection[Problem]) -> list[str]:
    lines = [f"{path}:{line}: {text}" for path, line, text in sorted(set(problems))]
    if len(lines) > MOST_SHOWN:
        lines[MOST_SHOWN:] = [f"and {len(lines) - MOST_SHOWN} more"]
    return lines


def unknown(kind: str, word: str, known: Collection[str]) -> str:
    """Name the nearest valid word or, if none is near, all of them."""
    word = word[:80]
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f"unknown {kind} `{word}`; did you mean `{nearest[0]}`?"
    choices = f"choose from {', '.join(sorted(known))}" if known else "there are none"
    return f"unknown {kind} `{word}`; {choices}"
