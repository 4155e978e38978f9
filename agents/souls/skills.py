"""The skills beside a soul, in the Agent Skills format: skills/<name>/SKILL.md."""

import re
from dataclasses import dataclass
from pathlib import Path

from agents.souls.document import Document

TOOL = "load_skill"
_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")
_LONGEST_DESCRIPTION = 1024


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    folder: Path


def read_skill(document: Document) -> Skill:
    """Other keys are ignored, since skills written for other agents carry their own."""
    folder = document.path.parent
    description = document.values.get("description")
    if not _NAME.fullmatch(folder.name):
        document.complain((), "name the skill's folder with up to 64 lower-case letters, digits and hyphens")
    elif document.values.get("name") != folder.name:
        document.complain(("name",), f"the name must be the folder's; write `name: {folder.name}`")
    if not isinstance(description, str) or not description.strip():
        document.complain(("description",), "`description` is missing; say what it does and when to use it")
    elif len(description) > _LONGEST_DESCRIPTION:
        document.complain(
            ("description",), f"`description` is over {_LONGEST_DESCRIPTION} characters; shorten it"
        )
    if not document.body:
        document.problems.add(
            document.path, document.body_line, "the body is missing; write the instructions"
        )
    return Skill(folder.name, " ".join(str(description).split()), document.body, folder.absolute())
