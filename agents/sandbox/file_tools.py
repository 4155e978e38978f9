"""The six file tools. Each is its arguments, with a blocking `run` that works on a freshly scanned workspace.

A class's docstring is the description that models see.
"""

import hashlib
import io
import os
import posixpath
from abc import abstractmethod
from codecs import BOM_UTF8
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import ClassVar

from langchain_core.tools import ToolException
from pydantic import BaseModel, PrivateAttr

from agents.documents.kinds import HEAD_BYTES, kind_of
from agents.documents.tool import DocumentFile
from agents.repos.config import FOLDER
from agents.repos.permalinks import permalink_pattern, sources_for
from agents.sandbox.config import MB, RESULT_CHARACTERS
from agents.sandbox.globs import filter_paths
from agents.sandbox.links import resolve
from agents.sandbox.workspace import Workspace, is_in_repo, is_storable
from agents.seam import Source

MAX_READ_MB = 32
READ_CHARACTERS = 11_500
READ_LINES = 200
MAX_MATCHES = 200
MATCH_CHARACTERS = 300
LIST_CHARACTERS = RESULT_CHARACTERS - 600
"""It leaves room for the remarks under a list."""


class FileTool(BaseModel):
    writes: ClassVar[bool] = False
    _sources: list[Source] = PrivateAttr(default_factory=list)

    @abstractmethod
    def run(self, workspace: Workspace) -> str:
        """Return the text for the model, or raise `ToolException`."""

    @property
    def sources(self) -> list[Source]:
        """The lines of a repository that `run` showed."""
        return self._sources

    def remark_on_saving(self, workspace: Workspace) -> str:
        return ""


class WritingTool(FileTool):
    writes: ClassVar[bool] = True
    file_path: str

    def remark_on_saving(self, workspace: Workspace) -> str:
        path = _locate(workspace, self.file_path)
        if not workspace.repo:
            return ""
        if is_in_repo(path) and path not in workspace.repo.files():
            return "\n[Git ignores this path, so the file is no part of your changes, and may not last.]"
        if not is_in_repo(path) and not path.startswith("out/"):
            return (
                f"\n[This is outside the repository, so no part of your changes. Its paths begin {FOLDER}/.]"
            )
        return ""


class Ls(FileTool):
    """List a folder."""

    path: str = "."

    def run(self, workspace: Workspace) -> str:
        folder = _existing(workspace, self.path)
        if not folder.is_dir():
            raise ToolException(f"Error: {self.path} is a file. Use read_file.")
        names = [
            f"{entry.name}/" if not entry.is_symlink() and entry.is_dir() else entry.name
            for entry in folder.iterdir()
        ]
        return _listing([posixpath.join(relative_path(self.path), name) for name in names])


class ReadFile(FileTool):
    """Read text, or a PDF, Word, PowerPoint, Excel or CSV document. `offset` and `limit` count lines."""

    file_path: str
    page: int = 1
    offset: int = 0
    limit: int | None = None

    def run(self, workspace: Workspace) -> str:
        content = _read_text(workspace, self.file_path)
        if not content:
            return "The file is empty."
        total = content.removesuffix(b"\n").count(b"\n") + 1
        first, limit = max(self.offset, 0), READ_LINES if self.limit is None else self.limit
        if self.page > 1:
            raise ToolException("Error: a text file has no pages. Give an `offset` in lines.")
        if first >= total or limit < 1:
            raise ToolException(
                f"Error: the file has {total} lines. Give a lower `offset` and a `limit` above 0."
            )
        shown: list[str] = []
        path, room = _locate(workspace, self.file_path), READ_CHARACTERS
        is_numbered = workspace.repo is not None and is_in_repo(path)
        margin = len(f"{total}\t\n") if is_numbered else 1
        for line in islice(_lines(content), first, min(first + limit, total)):
            if shown and len(line) > room:
                break
            shown.append(_shortened(line, READ_CHARACTERS))
            room -= len(line) + margin
        last = first + len(shown)
        more = f" | next offset {last}" if last < total else ""
        if is_numbered:
            self._sources = sources_for(workspace.repo, path, first + 1, shown)
            more += f" | {self._sources[0].url}" if self._sources else " | not as committed, so no permalink"
            shown = [f"{number}\t{line}" for number, line in enumerate(shown, start=first + 1)]
        return "\n".join([f"@@ lines {first + 1}-{last} of {total}{more} @@", *shown])

    def document(self, workspace: Workspace, *, csv_as_stored: bool) -> DocumentFile | None:
        """Return the file if it is a document, and None if `run` is to show its lines."""
        path, content = relative_path(self.file_path), _read_bytes(workspace, self.file_path)
        kind = kind_of(path, content[:HEAD_BYTES])
        if not kind or (kind == "csv" and csv_as_stored and _is_text(content)):
            return None
        return DocumentFile(path, kind, content, hashlib.sha256(content).hexdigest())


class WriteFile(WritingTool):
    """Create or overwrite a file in /workspace."""

    content: str

    def run(self, workspace: Workspace) -> str:
        path = _locate(workspace, self.file_path)
        target, content = workspace.root / path, _encode(self.content)
        if workspace.repo and is_in_repo(path) and target.is_file() and not _is_too_large(target):
            content = _in_the_form_of(target.read_bytes(), content)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        except IsADirectoryError:
            raise ToolException(f"Error: {self.file_path} is a folder. Name a file in it.") from None
        except (FileExistsError, NotADirectoryError):
            raise ToolException(f"Error: a part of {self.file_path} is a file, and not a folder.") from None
        return f"Updated file /workspace/{path}"


class EditFile(WritingTool):
    """Replace exact text in a file. `old_string` must occur once, unless `replace_all`."""

    old_string: str
    new_string: str
    replace_all: bool = False

    def run(self, workspace: Workspace) -> str:
        path, content = _locate(workspace, self.file_path), _read_text(workspace, self.file_path)
        old, new = _encode(self.old_string), _encode(self.new_string)
        if not old:
            raise ToolException("Error: `old_string` is empty. Give the exact text to replace.")
        # `read_file` hides carriage returns, so the model cannot know that the file has them.
        if b"\r\n" in content and _with_crlf(old) in content:
            old, new = _with_crlf(old), _with_crlf(new)
        count = content.count(old)
        if not count:
            raise ToolException(
                "Error: `old_string` was not found in the file. Read it and copy the exact text."
            )
        if count > 1 and not self.replace_all:
            raise ToolException(
                f"Error: `old_string` occurs {count} times. Give more of it, or set `replace_all`."
            )
        if len(content) + count * (len(new) - len(old)) > MAX_READ_MB * MB:
            raise ToolException(f"Error: the result would be over {MAX_READ_MB} MB. Edit it with a program.")
        (workspace.root / path).write_bytes(content.replace(old, new))
        return f"Replaced {count} occurrence(s) in /workspace/{path}"


class Glob(FileTool):
    """Find files by name, such as *.py."""

    pattern: str
    path: str = "."

    def run(self, workspace: Workspace) -> str:
        return _listing(_find_files(workspace, self.path, self.pattern, links=True))


class Grep(FileTool):
    """Find the lines that contain a literal text."""

    pattern: str
    path: str = "."
    glob: str | None = None

    def run(self, workspace: Workspace) -> str:
        too_large: list[str] = []
        matches = self._matches(workspace, _find_files(workspace, self.path, self.glob), too_large)
        lines: list[str] = []
        room = LIST_CHARACTERS
        for path, number, line in matches:
            text = f"/workspace/{path}:{number}: {line}"
            room -= len(text) + 1
            if room < 0 or len(lines) == MAX_MATCHES:
                lines.append(f"[There are more than {len(lines)} matches. Narrow `path` or `glob`.]")
                break
            lines.append(text)
            self._sources += sources_for(workspace.repo, path, number, [line])
        lines = lines or ["No matches found. The pattern is literal text, and not a regular expression."]
        lines += [f"[/workspace/{path} is over {MAX_READ_MB} MB and was not searched.]" for path in too_large]
        if workspace.repo and self._sources:
            lines.append(f"[Permalinks: {permalink_pattern(workspace.repo)}]")
        return "\n".join(lines)

    def _matches(
        self, workspace: Workspace, paths: list[str], too_large: list[str]
    ) -> Iterator[tuple[str, int, str]]:
        pattern, root = _encode(self.pattern), str(workspace.root)
        for path in paths:
            # Making a `Path` takes as long as reading a small file.
            with io.FileIO(f"{root}/{path}") as file:
                if os.fstat(file.fileno()).st_size > MAX_READ_MB * MB:
                    too_large.append(path)
                    continue
                content = file.readall()
            if pattern in content and b"\0" not in content:
                for number, line in enumerate(_lines(content), start=1):
                    if self.pattern in line:
                        yield path, number, _shortened(line, MATCH_CHARACTERS)


FILE_TOOLS: dict[str, type[FileTool]] = {
    "ls": Ls,
    "read_file": ReadFile,
    "write_file": WriteFile,
    "edit_file": EditFile,
    "glob": Glob,
    "grep": Grep,
}


def relative_path(path: str) -> str:
    """Return a path as a model spelled it, relative to the workspace. Refuse any that leads outside."""
    absolute = posixpath.normpath(posixpath.join("/workspace", path.replace("\\", "/")))
    if absolute in ("/", "/workspace"):
        return ""
    if not absolute.startswith("/workspace/"):
        raise ToolException(
            "Error: the file tools reach only /workspace. Use a relative path such as main.py."
        )
    relative = absolute.removeprefix("/workspace/")
    if not is_storable(relative):
        raise ToolException("Error: the path is too long or holds a control character. Use a plain name.")
    return relative


def _locate(workspace: Workspace, path: str) -> str:
    """Return `relative_path`, with the repository's links followed."""
    relative = relative_path(path)
    if not (workspace.has_checkout and is_in_repo(relative)):
        return relative
    if not workspace.repo:
        raise ToolException(f"Error: the repository is not here. {workspace.repo_refusal}")
    return resolve(workspace.root, relative)


def _existing(workspace: Workspace, path: str) -> Path:
    relative = _locate(workspace, path)
    if not (workspace.root / relative).exists():
        in_repo = workspace.repo and f"{FOLDER}/{relative}" in workspace.repo.files()
        hint = f" Did you mean {FOLDER}/{relative}?" if in_repo else ""
        raise ToolException(f"Error: {path} was not found.{hint}")
    return workspace.root / relative


def _is_too_large(file: Path) -> bool:
    return file.stat().st_size > MAX_READ_MB * MB


def _read_bytes(workspace: Workspace, path: str) -> bytes:
    file = _existing(workspace, path)
    if file.is_dir():
        raise ToolException(f"Error: {path} is a folder. Use ls.")
    if _is_too_large(file):
        raise ToolException(f"Error: {path} is over {MAX_READ_MB} MB. Inspect it with a program.")
    return file.read_bytes()


def _read_text(workspace: Workspace, path: str) -> bytes:
    """Return a file's bytes, once they are known to be text."""
    content = _read_bytes(workspace, path)
    if not _is_text(content):
        raise ToolException(
            f"Error: {path} is not text in UTF-8 ({len(content)} bytes). Inspect it with a program."
        )
    return content


def _is_text(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in content


def _encode(text: str) -> bytes:
    """A model's JSON can hold half a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace")


def _lines(content: bytes) -> Iterator[str]:
    for line in io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace", newline="\n"):
        yield line.removesuffix("\n").removesuffix("\r")


def _with_crlf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


def _in_the_form_of(earlier: bytes, text: bytes) -> bytes:
    """Keep a file's line endings and byte order mark. `read_file` hides them, and a diff would show each line."""
    if 2 * earlier.count(b"\r\n") > earlier.count(b"\n"):
        text = _with_crlf(text)
    if earlier.startswith(BOM_UTF8) and not text.startswith(BOM_UTF8):
        text = BOM_UTF8 + text
    return text


def _shortened(line: str, characters: int) -> str:
    if len(line) <= characters:
        return line
    return f"{line[:characters]} [… {len(line) - characters} more characters in this line …]"


def _find_files(workspace: Workspace, path: str, pattern: str | None, *, links: bool = False) -> list[str]:
    """List the files at or under a path that match a pattern. What the repository ignores is left out."""
    target, folder = _existing(workspace, path), _locate(workspace, path)
    if target.is_file():
        return [folder]
    paths = [*workspace.paths, *(workspace.repo.links() if workspace.repo and links else ())]
    if pattern and pattern.startswith("/workspace/"):
        return _matching(paths, "", pattern.removeprefix("/workspace"))
    found = _matching(paths, folder, pattern)
    if workspace.repo and not (found or folder):
        # A model often spells a pattern from the repository's root.
        return _matching(paths, FOLDER, pattern)
    return found


def _matching(paths: list[str], folder: str, pattern: str | None) -> list[str]:
    prefix = f"{folder}/" if folder else ""
    inside = sorted(one.removeprefix(prefix) for one in paths if one.startswith(prefix))
    try:
        return [prefix + one for one in (filter_paths(inside, pattern) if pattern else inside)]
    except ValueError as error:
        raise ToolException(f"Error: {error}.") from None


def _listing(paths: list[str]) -> str:
    lines: list[str] = []
    room = LIST_CHARACTERS
    for path in sorted(paths):
        line = f"/workspace/{path}"
        room -= len(line) + 1
        if room < 0:
            lines.append(f"[{len(paths) - len(lines):,} more are not shown. Narrow the path or the pattern.]")
            break
        lines.append(line)
    return "\n".join(lines) or "No files found."
