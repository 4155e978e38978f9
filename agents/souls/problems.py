"""What is wrong with the souls, gathered so that one run reports all of it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from agents.seam import SetupError

MOST_SHOWN = 100


@dataclass
class Problems:
    found: list[tuple[Path, int, str]] = field(default_factory=list)

    def add(self, path: Path, line: int, text: str) -> None:
        self.found.append((path, line, text))

    def raise_any(self) -> None:
        lines = [f"{path}:{line}: {text}" for path, line, text in sorted(set(self.found))]
        if len(lines) > MOST_SHOWN:
            lines[MOST_SHOWN:] = [f"and {len(lines) - MOST_SHOWN} more"]
        if lines:
            raise SetupError("\n".join(lines))


def unknown(kind: str, word: str, known: Collection[str]) -> str:
    """Name the nearest valid word or, if none is near, all of them."""
    word = word[:80]
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f"unknown {kind} `{word}`; did you mean `{nearest[0]}`?"
    choices = f"choose from {', '.join(sorted(known))}" if known else "there are none"
    return f"unknown {kind} `{word}`; {choices}"
