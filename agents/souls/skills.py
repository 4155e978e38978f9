"""The skills beside a soul, in the Agent Skills format: skills/<name>/SKILL.md."""

import re
from dataclasses import dataclass
from pathlib import Path

from agents.souls.document import Document

TOOL = "load_skill"
_LONGEST_DESCRIPTION = 1024
_OTHER_KEY = re.compile(
    r"^(?!(?:name|description) *:)\w[\w-]* *:.*(?:\n+[ \t-].*)*", re.IGNORECASE | re.MULTILINE
)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    folder: Path


def without_other_keys(front_matter: str) -> str:
    """Skills for other agents carry their own keys, and `argument-hint: [file] [format]` is not even YAML."""
    return _OTHER_KEY.sub(lambda key: "\n" * key[0].count("\n"), front_matter)


def read_skill(document: Document) -> Skill:
    folder = document.path.parent
    description = document.values.get("description")
    if document.values.get("name", folder.name) != folder.name:
        document.warn(("name",), f"the folder gives the skill its name; write `name: {folder.name}`")
    if not isinstance(description, str) or not description.strip():
        document.complain(("description",), "`description` is missing; say what it does and when to use it")
    elif len(description) > _LONGEST_DESCRIPTION:
        length = f"`description` has {len(description):,} characters, and the format allows {_LONGEST_DESCRIPTION:,}"
        document.warn(("description",), f"{length}; the model reads it at every step, so shorten it")
    if not document.body:
        document.problems.add(
            document.path, document.body_line, "the body is missing; write the instructions"
        )
    return Skill(folder.name, " ".join(str(description).split()), document.body, folder.absolute())
