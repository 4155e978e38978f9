"""The tool that loads a skill. Until it is called, a skill costs a soul one line of context."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from agents.context import current_turn
from agents.souls.document import Unreadable, read_text
from agents.souls.problems import unknown
from agents.souls.skills import TOOL, Skill
from agents.souls.snapshot import PROGRAM_SUFFIXES, SKILL_FILE
from agents.souls.soul import Soul

MOST_LISTED = 100
MOST_COPIED_FILES = 500
MOST_COPIED_BYTES = 20_000_000
SCRIPT_SUFFIXES = (*PROGRAM_SUFFIXES, ".bash", ".rb", ".pl", ".r")
_FOLDER_VARIABLE = re.compile(r"\$\{CLAUDE_SKILL_DIR\}|\{baseDir\}")


def skill_tool(soul: Soul) -> BaseTool | None:
    if not (skills := soul.skills):
        return None

    async def load(name: str, file: str | None = None) -> str:
        if name not in skills:
            raise ToolException(unknown("skill", name, skills))
        skill = skills[name]
        files = await asyncio.to_thread(_bundled, skill)
        if file and file != SKILL_FILE:
            return await asyncio.to_thread(_read, skill, file, files)
        parts = [skill.body]
        if files:
            parts.append(f"Files of this skill: {', '.join(files[:MOST_LISTED])}")
        if "execute" in soul.tools and any(map(_is_script, files)):
            parts = [_FOLDER_VARIABLE.sub(lambda _: f"/workspace/skills/{name}", part) for part in parts]
            parts.append(await _copy_to_workspace(skill, files))
        return "\n\n".join(parts)

    listing = "\n".join(f"- {skill.name}: {skill.description}" for skill in skills.values())
    return StructuredTool.from_function(
        coroutine=load,
        name=TOOL,
        description="Load a skill's instructions by `name` before a task that it fits. "
        f"Add `file` to read a file that the skill lists.\n{listing}",
        handle_tool_error=True,
    )


def _is_script(file: str) -> bool:
    return file.lower().endswith(SCRIPT_SUFFIXES) or file.startswith(("scripts/", "bin/"))


async def _copy_to_workspace(skill: Skill, names: Sequence[str]) -> str:
    """Make the workspace's copy of the skill's files equal to them, and say where it is."""
    files, folder = current_turn().files, f"skills/{skill.name}/"
    contents = await asyncio.to_thread(_contents, skill, names)
    if contents is None:
        limits = f"{MOST_COPIED_FILES} files or {MOST_COPIED_BYTES // 1_000_000} MB"
        return f"Its scripts cannot be run, since the skill has more than {limits}."
    stored = await files.listing()
    # Archives and ConfigMaps lose the executable bit, so a script's first line decides.
    executable = {folder + name for name, content in contents.items() if content.startswith(b"#!")}
    changes = {
        folder + name: content
        for name, content in contents.items()
        if stored.get(folder + name, "").removesuffix("+x") != sha256(content).hexdigest()
    }
    if changes:
        await files.save(changes, executable & changes.keys())
    return f"They are in /workspace/{folder}, and `execute` can run the scripts from there."


def _contents(skill: Skill, names: Sequence[str]) -> dict[str, bytes] | None:
    """Read the skill's files, or give None if they are too many or too large."""
    try:
        if len(names) > MOST_COPIED_FILES:
            return None
        if sum((skill.folder / name).stat().st_size for name in names) > MOST_COPIED_BYTES:
            return None
        return {name: (skill.folder / name).read_bytes() for name in names}
    except OSError as error:
        raise ToolException(f"A file of the skill cannot be read: {error.strerror}") from error


def _read(skill: Skill, file: str, files: Sequence[str]) -> str:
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
        and "__pycache__" not in path.parts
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
