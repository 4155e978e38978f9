"""The tool that loads a skill. Until it is called, a skill costs a soul one line of context."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from agents.souls.document import Unreadable, read_text
from agents.souls.problems import unknown
from agents.souls.skills import TOOL, Skill
from agents.souls.soul import Soul

MOST_LISTED = 100


def skill_tool(soul: Soul) -> BaseTool | None:
    if not (skills := soul.skills):
        return None

    async def load(name: str, file: str | None = None) -> str:
        if name not in skills:
            raise ToolException(unknown("skill", name, skills))
        return await asyncio.to_thread(_read, skills[name], file)

    listing = "\n".join(f"- {skill.name}: {skill.description}" for skill in skills.values())
    return StructuredTool.from_function(
        coroutine=load,
        name=TOOL,
        description="Load a skill's instructions by `name` before a task that it fits. "
        f"Add `file` to read a file that the skill lists.\n{listing}",
        handle_tool_error=True,
    )


def _read(skill: Skill, file: str | None) -> str:
    files = _bundled(skill)
    if not file or file == "SKILL.md":
        listed = ", ".join(files[:MOST_LISTED])
        return f"{skill.body}\n\nFiles of this skill: {listed}" if files else skill.body
    # The model's text only picks from the listing, and never becomes a path by itself.
    if (file := file.removeprefix("./")) not in files:
        raise ToolException(unknown("file", file, files[:MOST_LISTED]))
    try:
        return read_text(skill.folder / file)
    except Unreadable as error:
        raise ToolException(f"{file}: {error.text}") from error
    except OSError as error:
        raise ToolException(f"{file}: {error.strerror}") from error


def _bundled(skill: Skill) -> list[str]:
    """List the skill's files, without hidden ones and without links that lead out of the folder."""
    return sorted(
        name
        for path in skill.folder.rglob("*")
        if (name := path.relative_to(skill.folder).as_posix()) != "SKILL.md"
        and "/." not in f"/{name}"
        and path.is_file()
        and path.resolve().is_relative_to(skill.folder.resolve())
    )


def skill_texts(soul: Soul) -> Iterator[str]:
    """Yield all that the soul can load with the tool."""
    for skill in soul.skills.values():
        yield from (skill.description, skill.body)
        for file in _bundled(skill)[:MOST_LISTED]:
            with suppress(Unreadable, OSError):
                yield read_text(skill.folder / file)
