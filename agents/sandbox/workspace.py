"""A thread's local folder, kept in line with its stored copy.

`scan` leaves only plain files and folders behind, and no process of a command outlives it.
That is why the host may open paths here by name while no command runs. The exception is an open repository,
which keeps its links: a path that may lead there goes through `links.resolve` first.
"""

import hashlib
import os
import stat
import time
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from agents.repos.checkout import OPEN, Checkout, checkout_changes
from agents.repos.config import FOLDER
from agents.sandbox.config import MAX_FILES, MB
from agents.sandbox.folders import remove
from agents.sandbox.threads import in_thread
from agents.sandbox.usage import Usage, WorkspaceFull, measure
from agents.seam import Files

if TYPE_CHECKING:
    from agents.repos.working_tree import WorkingTree

__all__ = ["Workspace", "WorkspaceFull", "is_in_repo", "is_storable"]

MAX_PATH_BYTES = 512
CLOCK_TICK_NS = 2_000_000_000
"""A file this fresh can change again and keep its time stamp, so its hash is not remembered."""


def is_in_repo(path: str) -> bool:
    return path.partition("/")[0] == FOLDER


def is_storable(path: str) -> bool:
    parts = path.split("/")
    return (
        not any(character < " " or "\ud800" <= character <= "\udfff" for character in path)
        and len(path.encode()) <= MAX_PATH_BYTES
        and all(part not in ("", ".", "..") and len(part.encode()) <= 255 for part in parts)
    )


class Workspace:
    def __init__(self, folder: Path, disk_mb: int, owner: int | None = None) -> None:
        self.folder = folder
        self.root = folder / "workspace"
        self.tmp = folder / "tmp"
        self.owner = owner
        """The user id that commands run as, where the bot is root."""
        self.versions: dict[str, str] = {}
        """What the last scan found, in the form of `Files.listing`. The repository's files are not among them."""
        self.dropped: list[str] = []
        """What the last scan removed because it cannot be stored."""
        self.has_checkout = False
        """The thread has opened a repository, so its folder's name is taken."""
        self.repo: WorkingTree | None = None
        self.repo_refusal = ""
        """Why this call goes without the thread's repository."""
        self.notices: list[str] = []
        """What the model is to be told with its next result."""
        self._disk_mb = disk_mb
        self._size = 0
        self._allowed_bytes = disk_mb * MB
        self._hashes: dict[str, tuple[tuple[int, ...], str]] = {}

    @property
    def paths(self) -> Collection[str]:
        """Every plain file, less those that the repository ignores."""
        if not self.repo:
            return self.versions
        paths = self.repo.files()
        paths.update(self.versions)
        return paths

    def with_notices(self, text: str) -> str:
        notices, self.notices = self.notices, []
        return "\n".join([*(f"[{notice}]" for notice in notices), text])

    async def pull(self, files: Files) -> None:
        """Make the folder equal to the stored copy. Changes that were never saved are undone."""
        listing = await files.listing()
        self.has_checkout, self.repo_refusal = OPEN in listing, ""
        if self.repo and not self.has_checkout:
            await in_thread(self.remove_repo)
        stored = {path: version for path, version in listing.items() if self._is_kept(path)}
        await in_thread(self.scan)
        if stored != self.versions:
            await in_thread(self.keep_only, stored)
            for path, version in stored.items():
                if self.versions.get(path) != version:
                    await self.put(path, files.stream(path), version.endswith("+x"))
            await in_thread(self.scan)
        # Attachments can fill a workspace past its limit; a command must still be able to remove them.
        self._allowed_bytes = self._disk_mb * MB
        if self._size > self._allowed_bytes:
            self._allowed_bytes = self._size + MB

    async def push(self, files: Files, before: Mapping[str, str]) -> list[str]:
        """Save what differs from `before`, and return the paths that are new or changed."""
        tree = self.repo
        if tree:
            checkout, contents = await self.read_repo(tree)
        else:
            await in_thread(self.check_size)
        await in_thread(self.scan)
        changed = sorted(path for path, version in self.versions.items() if before.get(path) != version)
        executable = [path for path in changed if self.versions[path].endswith("+x")]
        changes: dict[str, bytes | Path | None] = dict.fromkeys(before.keys() - self.versions.keys())
        changes |= {path: self.root / path for path in changed}
        if tree and checkout != tree.checkout:
            changes |= await checkout_changes(files, checkout, contents)
            changed += checkout.paths_changed_since(tree.checkout)
        if changes:
            await files.save(changes, executable)
        if tree:
            tree.checkout = checkout
        return changed

    async def read_repo(self, tree: "WorkingTree") -> tuple[Checkout, dict[str, bytes | Path]]:
        """Return the checkout that the files now make, and its blobs. Raises `WorkspaceFull`."""
        await in_thread(lambda: self._check_size(tree.walk()))
        return await tree.read(self._disk_mb)

    def check_size(self, unlinked_bytes: int = 0) -> None:
        """Raise `WorkspaceFull` past the limit. It opens no file, so it is safe while a command runs."""
        growth = self.repo.growth() if self.repo else Usage()
        self._check_size(growth + Usage(size=unlinked_bytes))

    def _check_size(self, more: Usage) -> None:
        usage = measure([self.root, self.tmp], MAX_FILES, without=self.root / FOLDER if self.repo else None)
        if usage.files + more.files > MAX_FILES:
            raise WorkspaceFull(f"more than {MAX_FILES} files")
        if usage.size + more.size > self._allowed_bytes:
            raise WorkspaceFull(f"more than {self._disk_mb} MB of disk")

    def clear(self) -> None:
        self.repo = None
        remove(self.folder)

    def remove_repo(self) -> None:
        self.repo = None
        remove(self.root / FOLDER)

    def _is_kept(self, path: str) -> bool:
        return is_storable(path) and not (self.has_checkout and is_in_repo(path))

    def keep_only(self, paths: Mapping[str, str]) -> None:
        for path in self.versions.keys() - paths.keys():
            (self.root / path).unlink(missing_ok=True)

    async def put(self, path: str, chunks: AsyncIterator[bytes], executable: bool) -> None:
        try:
            file = await in_thread(self._create, path, executable)
        except (FileExistsError, NotADirectoryError):
            return  # The stored copy can hold both `a` and `a/b`; a folder cannot.
        with file:
            async for chunk in chunks:
                await in_thread(file.write, chunk)

    def _create(self, path: str, executable: bool) -> BinaryIO:
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        remove(target)
        target.touch()
        target.chmod(0o755 if executable else 0o644)
        return target.open("wb")

    def scan(self) -> None:
        """Bring `versions` up to date, reading only the files that changed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for folder in (self.root, self.tmp):
            folder.mkdir(exist_ok=True)
            self._reset_permissions(str(folder), folder.lstat(), 0o755)
        with suppress(FileExistsError):
            (self.root / "out").mkdir()
        known, self._hashes = self._hashes, {}
        self.versions, self.dropped, self._size = {}, [], 0
        settled = time.time_ns() - CLOCK_TICK_NS
        for path, status in self._plain_files():
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            old_stamp, digest = known.get(path, ((), ""))
            if stamp != old_stamp:
                with (self.root / path).open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
            if status.st_ctime_ns < settled:
                self._hashes[path] = stamp, digest
            self.versions[path] = f"{digest}+x" if status.st_mode & stat.S_IXUSR else digest
            self._size += status.st_size

    def _plain_files(self) -> Iterator[tuple[str, os.stat_result]]:
        folders = [""]
        while folders:
            folder = folders.pop()
            for entry in list(os.scandir(self.root / folder)):
                path, status = folder + entry.name, entry.stat(follow_symlinks=False)
                is_folder = stat.S_ISDIR(status.st_mode)
                if self.repo and path == FOLDER:
                    continue
                if not (self._is_kept(path) and (is_folder or stat.S_ISREG(status.st_mode))):
                    remove(Path(entry.path))
                    self.dropped.append(path)
                    continue
                self._reset_permissions(
                    entry.path, status, 0o755 if is_folder or status.st_mode & stat.S_IXUSR else 0o644
                )
                if is_folder:
                    folders.append(path + "/")
                else:
                    yield path, status

    def _reset_permissions(self, path: str, status: os.stat_result, mode: int) -> None:
        if self.owner is not None and status.st_uid != self.owner:
            os.lchown(path, self.owner, self.owner)
        if stat.S_IMODE(status.st_mode) != mode:
            Path(path).chmod(mode)
