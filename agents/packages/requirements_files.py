"""Reads requirements files, following `-r` and `-c` inside the repository. Other options are not obeyed."""

import posixpath
import re
from collections.abc import Collection

from packaging.utils import canonicalize_name

from agents.packages.declarations import Declarations, Manifests

USUAL = re.compile(
    r"requirements\.txt|tests?/requirements\.txt|(?:dev|tests?)[-_]requirements\.txt"
    r"|requirements[-_./](?:base|common|main|dev|development|tests?|testing)\.txt"
)
INCLUDE = re.compile(r"(-r|--requirement|-c|--constraint)[\s=]*(.+)")
ITSELF = re.compile(r"(?:(?:-e|--editable)[\s=]*)?\./?(?:\[(.*)\])?")
PIN = re.compile(r"([A-Za-z0-9][\w.-]*)\s*==\s*([\w.!+]+)")
MAX_FILES = 30


def usual_files(paths: Collection[str]) -> list[str]:
    return sorted(filter(USUAL.fullmatch, paths), key=lambda path: ("dev" in path, "test" in path, path))


async def read_requirements(files: list[str], manifests: Manifests, found: Declarations) -> set[str]:
    """Return the project's own extras that the files ask for, as `-e .[test]` does."""
    extras: set[str] = set()
    queue = [(path, False) for path in files]
    for path, constrains in queue:
        with found.reading(path):
            for line in _lines(await manifests.text(path)):
                if include := INCLUDE.fullmatch(line):
                    target = posixpath.normpath(
                        posixpath.join(posixpath.dirname(path), include[2].strip("'\""))
                    )
                    entry = (target, include[1] in ("-c", "--constraint"))
                    if target not in manifests.paths or len(queue) >= MAX_FILES:
                        found.skipped.append(f"{path} includes a file outside the repository, or too many.")
                    elif entry not in queue:
                        queue.append(entry)
                elif itself := ITSELF.fullmatch(line):
                    extras.update(re.findall(r"[\w.-]+", itself[1] or ""))
                elif line.startswith("-"):
                    found.skipped.append(f"{path}: the option {re.split('[ =]', line)[0][:20]} is ignored.")
                elif not constrains:
                    found.add(line)
                elif pin := PIN.fullmatch(line):
                    found.locked[canonicalize_name(pin[1])] = pin[2]
    return extras


def _lines(text: str) -> list[str]:
    lines = [re.sub(r"(?:^|\s)#.*", "", line) for line in text.splitlines()]
    joined = "\n".join(lines).replace("\\\n", " ").splitlines()
    return [line for one in joined if (line := re.sub(r"\s--hash.*", "", one).strip())]
