"""Asks git which new files are ignored. It is shown copies of the `.gitignore` files, and nothing else."""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from agents.repos.git import Git
from agents.sandbox.threads import in_thread

CACHES = b"""__pycache__/
.pytest_cache/
.mypy_cache/
.ruff_cache/
.hypothesis/
.tox/
.nox/
.venv/
*.egg-info/
.coverage
node_modules/
.DS_Store
"""
"""These are ignored even where the repository does not say so."""
SECONDS = 20


async def find_ignored(git: Git, rules: Mapping[str, Path], paths: Collection[str]) -> set[str]:
    """`rules` has each `.gitignore` that is a plain file, by its path in the repository."""
    copies = git.folder / "rules"
    await in_thread(_copy, rules, copies)
    (git.folder / "info/exclude").write_bytes(CACHES)
    result = await git.run(
        *("check-ignore", "--no-index", "-z", "--stdin"),
        # With no `./`, a name that starts with a colon would be read as a pathspec's options.
        stdin=os.fsencode("".join(f"./{path}\0" for path in paths)),
        environment={"GIT_WORK_TREE": str(copies)},
        check=False,
        seconds=SECONDS,
    )
    result.require("check-ignore", 0, 1)
    return {path.removeprefix("./") for path in os.fsdecode(result.output).split("\0")[:-1]}


def _copy(rules: Mapping[str, Path], folder: Path) -> None:
    folder.mkdir()
    for path, source in rules.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / path)
