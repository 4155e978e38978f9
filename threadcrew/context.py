"""What a tool knows of the request that it serves, and what it can add to the answer."""

import os
import re
from collections.abc import Collection, Mapping

from threadcrew.records import Person, Place, Source

MAX_ATTACHMENTS = 10
MAX_ATTACHED_BYTES = 25_000_000
MAX_SOURCES = 50
MAX_SOURCE_CHARACTERS = 200_000
MAX_NAME_BYTES = 255

_SOMEONE = Person("test:ada", "Ada")
_SOMEWHERE = Place("C0TEST", "#test")
_FILE_NAME = re.compile(r"[^/\\\x00-\x1f\ud800-\udfff]+")
_WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)


class ToolContext:
    """A function in tools.py gets one for each parameter of this type. The model never sees that parameter.

    In a test, make one yourself, pass it to the function, and look at `attachments`, `sources` and `reports`.
    """

    def __init__(
        self,
        *,
        person: Person = _SOMEONE,
        place: Place = _SOMEWHERE,
        files: Mapping[str, bytes | str] | None = None,
    ) -> None:
        self.person = person
        self.place = place
        self.attachments: dict[str, bytes] = {}
        """What this call has attached, by file name."""
        self.sources: list[Source] = []
        """The sources that this call has added."""
        self.reports: list[str] = []
        """The progress that this call has reported."""
        self._files = {_relative(path): _as_bytes(content) for path, content in (files or {}).items()}

    def list_files(self) -> list[str]:
        """List the thread's workspace as it was when the call began. What people attached is under `in/`."""
        return sorted(self._paths())

    def read_file(self, path: str | os.PathLike[str]) -> bytes:
        """Read a file of the thread's workspace, such as `in/orders.csv`. Raises `FileNotFoundError`."""
        return self._read(self._find(path))

    async def aread_file(self, path: str | os.PathLike[str]) -> bytes:
        """Do as `read_file` does, in an `async` function."""
        return await self._aread(self._find(path))

    def attach(self, name: str, content: bytes | str) -> None:
        """Attach a file to the answer, once the function has returned. Raises `ValueError` past a limit."""
        name = _relative(name).removeprefix("out/")
        if not _FILE_NAME.fullmatch(name) or not name.strip(". ") or len(name.encode()) > MAX_NAME_BYTES:
            raise ValueError(
                f"{name[:80]!r} is not a file name. Give one with no folder, such as report.csv."
            )
        if not (data := _as_bytes(content)):
            raise ValueError(f"{name} is empty, and a chat takes no empty file.")
        attachments = self.attachments | {name: data}
        if len(attachments) > MAX_ATTACHMENTS or sum(map(len, attachments.values())) > MAX_ATTACHED_BYTES:
            raise ValueError(
                f"One call may attach {MAX_ATTACHMENTS} files and {MAX_ATTACHED_BYTES / 1e6:g} MB in all."
            )
        self.attachments[name] = data

    def add_source(self, url: str, title: str, text: str) -> None:
        """Let the answer cite this address. What the answer takes from it is checked against `text`."""
        if not _WEB_ADDRESS.fullmatch(url):
            raise ValueError("A source's `url` must start with http:// or https://, and hold no space.")
        if len(self.sources) >= MAX_SOURCES or len(text) > MAX_SOURCE_CHARACTERS:
            raise ValueError(
                f"One call may add {MAX_SOURCES} sources of {MAX_SOURCE_CHARACTERS:,} characters each."
            )
        self.sources.append(Source(url, title, text))

    def progress(self, text: str) -> None:
        """Show in the thread's status what the function is doing."""
        self.reports.append(text)

    def _find(self, path: str | os.PathLike[str]) -> str:
        """Models often pass on an attachment's bare name."""
        for found in (_relative(path), f"in/{_relative(path)}"):
            if found in self._paths():
                return found
        some = ", ".join(self.list_files()[:20]) or "no files"
        raise FileNotFoundError(f"{os.fspath(path)} is not in this thread's workspace, which has {some}.")

    def _paths(self) -> Collection[str]:
        return self._files

    def _read(self, path: str) -> bytes:
        return self._files[path]

    async def _aread(self, path: str) -> bytes:
        return self._files[path]


def _relative(path: str | os.PathLike[str]) -> str:
    """Models know the workspace as `/workspace`."""
    return os.fspath(path).removeprefix("/workspace/").removeprefix("./")


def _as_bytes(content: bytes | str) -> bytes:
    if isinstance(content, str):
        return content.encode()
    try:
        return bytes(memoryview(content))
    except TypeError:
        advice = "such as `path.read_bytes()` or `buffer.getvalue()`"
        raise TypeError(f"Give text or bytes, {advice}, and not a {type(content).__name__}.") from None
