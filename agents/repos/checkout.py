"""A thread's checkout as it is stored: a base commit, and the files that differ from it.

It lies among the thread's stored files, so one save changes all of it and erasing the thread reaches it. Its
paths there begin with a slash, which no path in a workspace can, so the sandbox neither sees nor writes them.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from agents.repos.config import FOLDER
from agents.seam import Files

OPEN = "/repos/checkout.json"
FILE, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"


@dataclass(frozen=True, slots=True)
class Entry:
    """What a git tree holds under one path."""

    mode: str
    id: str


@dataclass(frozen=True)
class Change:
    before: Entry | None
    """None: the file is new."""
    after: Entry | None
    """None: the file was deleted."""


@dataclass(frozen=True)
class Checkout:
    """Paths are relative to the repository, and those that are not UTF-8 are as `os.fsdecode` gives them."""

    repository: str
    """`owner/name`."""
    branch: str
    """The branch that was opened, and that a pull request goes into."""
    base: str
    """The commit that the changes are made to. The forge has it."""
    tree: str
    """The id of the git tree of the base with the changes."""
    changes: Mapping[str, Change] = field(default_factory=dict)
    git_files: Mapping[str, str] = field(default_factory=dict)
    """The blob of each file in `.git` that holds the coder's own commits and stashes. The host never parses them."""
    pinned: bool = False
    """The base is a pull request's commit, so it does not follow `branch`."""

    def blob_path(self, blob: str) -> str:
        """Return where a changed file's content lies among the stored files."""
        return f"{_folder(self.repository)}blobs/{blob}"

    def paths_changed_since(self, earlier: "Checkout") -> list[str]:
        """Return the workspace paths of the files that were written or deleted, as text that can be shown."""
        paths = self.changes.keys() | earlier.changes.keys()
        changed = sorted(path for path in paths if self.changes.get(path) != earlier.changes.get(path))
        return [f"{FOLDER}/{path}".encode(errors="replace").decode() for path in changed]

    def git_files_without_head(self) -> dict[str, str]:
        """With these, HEAD is the base again. The coder's stashes and other branches stay."""
        head = ("HEAD", "packed-refs", f"refs/heads/{self.branch}")
        return {path: blob for path, blob in self.git_files.items() if path not in head}

    def blobs(self) -> set[str]:
        entries = [change.after for change in self.changes.values() if change.after]
        return {entry.id for entry in entries if entry.mode != SUBMODULE} | set(self.git_files.values())


async def load_checkout(files: Files) -> Checkout | None:
    """Return the checkout that is open in the thread."""
    return await _load(files, OPEN)


async def load_closed_checkout(files: Files, repository: str) -> Checkout | None:
    """Return the checkout that was set aside when the thread opened another repository."""
    return await _load(files, _closed(repository))


async def current_trees(files: Files) -> set[str]:
    """Return the tree of each of the thread's checkouts, whether it is open or set aside."""
    paths = [path for path in await files.listing() if path.startswith("/repos/")]
    checkouts = [await _load(files, path) for path in paths if path.endswith("/checkout.json")]
    return {checkout.tree for checkout in checkouts if checkout}


async def checkout_changes(
    files: Files, checkout: Checkout, contents: Mapping[str, bytes | Path]
) -> dict[str, bytes | Path | None]:
    """Return what `Files.save` needs to make this the open checkout. `contents` has the new blobs, by id."""
    stored = {path for path in await files.listing() if path.startswith(_folder(checkout.repository))}
    wanted = {checkout.blob_path(blob): blob for blob in checkout.blobs()}
    changes: dict[str, bytes | Path | None] = {OPEN: serialise(checkout)}
    changes |= dict.fromkeys(stored - wanted.keys())
    return changes | {path: contents[blob] for path, blob in wanted.items() if path not in stored}


def closing_changes(checkout: Checkout) -> dict[str, bytes | Path | None]:
    """Return what `Files.save` needs to set a checkout aside."""
    return {_closed(checkout.repository): serialise(checkout)}


async def read_changed_files(files: Files, paths: Collection[str]) -> dict[str, bytes]:
    """Of these workspace paths, such as `repo/app.py`, return the content of the files that differ from the base."""
    inside = {path: path.removeprefix(f"{FOLDER}/") for path in paths if path.startswith(f"{FOLDER}/")}
    if not inside or not (checkout := await load_checkout(files)):
        return {}
    entries = {
        path: checkout.changes[name].after for path, name in inside.items() if name in checkout.changes
    }
    return {
        path: await files.read(checkout.blob_path(entry.id))
        for path, entry in entries.items()
        if entry and entry.mode in (FILE, EXECUTABLE)
    }


def serialise(checkout: Checkout) -> bytes:
    return json.dumps(asdict(checkout), separators=(",", ":")).encode()


async def _load(files: Files, path: str) -> Checkout | None:
    try:
        fields = json.loads(await files.read(path))
    except KeyError:
        return None
    changes = {
        name: Change(_entry(change["before"]), _entry(change["after"]))
        for name, change in fields.pop("changes").items()
    }
    return Checkout(**fields, changes=changes)


def _entry(fields: dict[str, str] | None) -> Entry | None:
    return Entry(**fields) if fields else None


def _folder(repository: str) -> str:
    return f"/repos/{repository.lower()}/"


def _closed(repository: str) -> str:
    return f"{_folder(repository)}checkout.json"
