"""The text of the team's files at one moment. The team is loaded from a snapshot, never from the disk.

So a file that has become faulty can be replaced by its earlier text.
"""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from agents.souls.document import Unreadable, read_text

SOUL_FILE = "SOUL.md"
SKILL_FILE = "SKILL.md"
TOOLS_FILE = "tools.py"
PROGRAM_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh")
CLOCK_TICK_NS = 2_000_000_000
"""A file this fresh can change again and keep its time stamp."""

Stamp = tuple[int, int, int, int] | None


class Kind(Enum):
    SOUL = auto()
    CODE = auto()
    SKILL = auto()
    CHANNEL = auto()
    CLOSED = auto()
    """A folder that cannot be listed."""
    MISPLACED = auto()
    """A fault, and nothing to load."""
    IGNORED = auto()
    """A warning, and nothing to load."""


@dataclass(frozen=True)
class SavedFile:
    kind: Kind
    text: str = ""
    fault: tuple[int, str] | None = None
    """The line and the reason, if it cannot be read."""
    programs: tuple[Stamp, ...] = ()
    """Of a tools.py, the versions of the programs beside it, which it may import and MCP servers may run."""


Snapshot = Mapping[Path, SavedFile]


def stamp(path: str | Path) -> Stamp:
    """Links are followed, so a link that now leads elsewhere counts as a change."""
    try:
        status = os.stat(path)  # noqa: PTH116 - this runs at each chat event, and a Path would double its cost
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_size


class Scan:
    """Reads folders into `files`, and can tell later whether anything that it looked at has changed."""

    def __init__(self) -> None:
        self.files: dict[Path, SavedFile] = {}
        self._stamps: dict[str, Stamp] = {}
        self._too_fresh = False

    def is_outdated(self) -> bool:
        return self._too_fresh or any(stamp(path) != seen for path, seen in self._stamps.items())

    def add_souls(self, parent: Path) -> None:
        for folder in self._subfolders(parent, SOUL_FILE):
            entries = self._add_document(folder, SOUL_FILE, Kind.SOUL)
            self._add_code(folder, entries)
            if folder / "skills" in entries:
                for skill in self._subfolders(folder / "skills", SKILL_FILE):
                    self._add_document(skill, SKILL_FILE, Kind.SKILL)

    def add_file(self, path: Path, kind: Kind) -> None:
        self.files[path] = self._read(path, kind)

    def add_fault(self, path: Path, kind: Kind, text: str) -> None:
        self.files[path] = SavedFile(kind, fault=(1, text))

    def entries(self, folder: Path) -> list[Path]:
        """List a folder, without the hidden entries that editors and Kubernetes keep there."""
        self._watch(folder)
        try:
            return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
        except FileNotFoundError:
            return []
        except OSError as error:
            self.add_fault(folder, Kind.CLOSED, f"cannot be read as a folder: {error.strerror}")
            return []

    def _subfolders(self, parent: Path, name: str) -> list[Path]:
        """List the folders that should each hold a file of this name. Those that start with `_` are skipped."""
        entries = [entry for entry in self.entries(parent) if not entry.name.startswith("_")]
        for entry in entries:
            if entry.suffix.lower() == ".md" and entry.stem.lower() != "readme" and entry.is_file():
                advice = f"this file is not read here; move it to {parent / entry.stem.lower() / name}"
                self.add_fault(entry, Kind.MISPLACED, advice)
        return [entry for entry in entries if entry.is_dir()]

    def _add_document(self, folder: Path, name: str, kind: Kind) -> list[Path]:
        """Read the folder's file of this name, and give all of its entries."""
        entries = self.entries(folder)
        stem = name.lower().removesuffix("md")
        if folder / name in entries:
            self.add_file(folder / name, kind)
        elif near := next((entry for entry in entries if f"{entry.name.lower()}.".startswith(stem)), None):
            self.add_fault(near, kind, f"rename this file to exactly {name}")
        elif folder not in self.files:
            self.add_fault(folder, Kind.MISPLACED, f"{name} is missing; add it, or remove the folder")
        return entries

    def _add_code(self, folder: Path, entries: list[Path]) -> None:
        path = folder / TOOLS_FILE
        programs = tuple(self._watch(program) for program in self._programs(entries) if program != path)
        if path in entries:
            saved = self._read(path, Kind.CODE)
            self.files[path] = SavedFile(Kind.CODE, saved.text, saved.fault, programs)
        elif programs:
            self.files[path] = SavedFile(Kind.CODE, programs=programs)

    def _programs(self, entries: list[Path]) -> list[Path]:
        """List the programs among these entries, and in the folders that hold Python, which can be imported."""
        found = [entry for entry in entries if entry.suffix in PROGRAM_SUFFIXES]
        for entry in entries:
            if entry.name.isidentifier() and any(entry.glob("*.py")):
                found += self._programs(self.entries(entry))
        return found

    def _read(self, path: Path, kind: Kind) -> SavedFile:
        self._watch(path)
        try:
            return SavedFile(kind, read_text(path))
        except OSError as error:
            return SavedFile(kind, fault=(1, f"cannot be read: {error.strerror}"))
        except Unreadable as error:
            return SavedFile(kind, fault=(error.line, error.text))

    def _watch(self, path: Path) -> Stamp:
        """Call this before reading, so that a write during the read is seen next time."""
        seen = self._stamps[str(path)] = stamp(path)
        if seen and abs(time.time_ns() - seen[0]) < CLOCK_TICK_NS:
            self._too_fresh = True
        return seen
