"""Makes the lines of a repository that a model was shown into sources, which it may cite by permalink."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agents.evidence.urls import url_key
from agents.repos.config import FOLDER
from agents.seam import Source

if TYPE_CHECKING:
    from agents.repos.working_tree import WorkingTree


def sources_for(tree: "WorkingTree | None", path: str, first: int, lines: Sequence[str]) -> list[Source]:
    """Return none for a workspace path that is outside the repository or differs from its commit.

    The first source has the address of these very lines.
    """
    name = path.removeprefix(f"{FOLDER}/")
    if not tree or name == path or not tree.is_unchanged(name):
        return []
    base, last = tree.checkout.base, first + len(lines) - 1
    url = tree.forge.permalink(base, name, first, last)
    # A forge can need a query to show a rendered file's lines, and the file may be cited without it.
    keys = dict.fromkeys(map(url_key, [url, tree.forge.permalink(base, name)]))
    return [Source(key, url, name, "\n".join(lines), time.time()) for key in keys]


def permalink_pattern(tree: "WorkingTree") -> str:
    return f"{tree.forge.permalink(tree.checkout.base, 'PATH')}#L12, with PATH inside {FOLDER}/"
