"""The host's copy of one repository. The workers of a host share it, and it can be deleted while none runs."""

import asyncio
import os
import re
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from agents.repos.config import FETCH_SECONDS, MAX_MIRROR_MB, Repository, RepositoryError
from agents.repos.git import Git, GitFailed, GitResult
from agents.sandbox.config import MB
from agents.sandbox.folders import remove
from agents.sandbox.threads import in_thread

WATCH_SECONDS = 0.25
LOCK_SECONDS = 0.05
OBJECT_ID = re.compile(r"[0-9a-f]{40}")
KEEP_EVERYTHING = {"gc.pruneExpire": "never", "gc.autoDetach": "false", "maintenance.autoDetach": "false"}
"""A thread's base commit may be on no branch any more."""
GIVE_UP_ON_SILENCE = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "60"}


class Mirror:
    """It holds only what the forge sent, since the sandbox of each thread that opens the repository reads it."""

    def __init__(self, repository: Repository, home: Path, scratch: Path, authorization: str | None) -> None:
        """`scratch` is a folder for temporary repositories, and `authorization` the value of that HTTP header."""
        self.repository = repository
        self._git = Git(home / "repos" / f"{sha256(repository.url.lower().encode()).hexdigest()[:24]}.git")
        self.objects = self._git.folder / "objects"
        self._scratch = scratch
        self._authorization = authorization

    async def default_branch(self) -> str:
        await in_thread(self._create)
        result = await self._remote(self._git, "ls-remote", "--symref", self.repository.url, "HEAD")
        if not (found := re.search(r"(?m)^ref: refs/heads/(\S+)\tHEAD\n\w+\tHEAD$", result.text)):
            raise RepositoryError(f"{self.repository.name} is empty: its default branch has no commit.")
        return found[1]

    async def update(self) -> dict[str, str]:
        """Fetch every branch and tag, and return `refs`."""
        await self._fetch("--prune", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        return await self.refs()

    async def refs(self) -> dict[str, str]:
        """Return the object of each branch and tag as it was last fetched, by its full name."""
        listed = await self._git.run(
            "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags"
        )
        return dict(line.split(" ") for line in os.fsdecode(listed.output).split("\n") if line)

    async def fetch(self, ref: str) -> str | None:
        """Fetch a ref such as `refs/heads/main`, and return its commit. None: the forge has no such ref."""
        await in_thread(self._create)
        listed = await self._remote(self._git, "ls-remote", self.repository.url, ref)
        for line in listed.text.split("\n"):
            commit, _, name = line.partition("\t")
            if name == ref:
                if not await self.obtain(commit):
                    raise RepositoryError(f"{ref} changed while it was fetched. Try again.")
                return commit
        return None

    async def obtain(self, commit: str) -> bool:
        """Fetch a commit unless it is here. Return False if the forge no longer has it."""
        if not OBJECT_ID.fullmatch(commit):
            raise ValueError("A commit is named by its whole id.")
        if await self._has(commit):
            return True
        await self.update()
        if await self._has(commit):
            return True
        try:
            await self._fetch(f"+{commit}:refs/kept/{commit}")
        except GitFailed as failure:
            if re.search("not our ref|unadvertised object|no such remote ref", failure.result.errors):
                return False
            raise
        return True

    @asynccontextmanager
    async def scratch(self) -> AsyncIterator[Git]:
        """Lend a bare repository that has the mirror's objects and no refs. What is made there goes with it."""
        git = Git(Path(tempfile.mkdtemp(prefix="git-", dir=self._scratch)))
        try:
            git.create()
            (git.folder / "objects/info/alternates").write_bytes(bytes(self.objects) + b"\n")
            yield git
        finally:
            await in_thread(remove, git.folder)

    async def push(self, scratch: Git, commit: str, branch: str) -> GitResult:
        """Push with no force. A refusal raises nothing: the result has git's `--porcelain` report."""
        refspec = f"{commit}:refs/heads/{branch}"
        return await self._remote(scratch, "push", "--porcelain", self.repository.url, refspec, check=False)

    async def _has(self, commit: str) -> bool:
        """A fetch that was cut short can leave a commit without its trees, so it has to be whole."""
        if not (self._git.folder / "HEAD").exists():
            return False
        arguments = ("rev-list", "--quiet", "--objects", commit, "--not", "--all")
        return not (await self._git.run(*arguments, check=False)).exit_code

    def _create(self) -> None:
        if (self._git.folder / "HEAD").exists():
            return
        self._git.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        fresh = Git(Path(tempfile.mkdtemp(dir=self._git.folder.parent)))
        fresh.create()
        for name in ("objects", "objects/info"):
            (fresh.folder / name).chmod(0o755)
        try:
            fresh.folder.rename(self._git.folder)
        except OSError:
            remove(fresh.folder)  # Another worker was quicker.

    async def _fetch(self, *arguments: str) -> None:
        await in_thread(self._create)
        async with self._locked():
            await in_thread(self._remove_leftovers)
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            fetch = asyncio.create_task(
                self._remote(self._git, "fetch", *options, self.repository.url, *arguments)
            )
            try:
                while not fetch.done():
                    await asyncio.wait([fetch], timeout=WATCH_SECONDS)
                    if await in_thread(self._packed_bytes) > MAX_MIRROR_MB * MB:
                        raise RepositoryError(
                            f"{self.repository.name} is too large: its history has over {MAX_MIRROR_MB:,} MB."
                        )
                await fetch
            finally:
                fetch.cancel()
                await asyncio.gather(fetch, return_exceptions=True)
                await in_thread(self._remove_leftovers)

    @asynccontextmanager
    async def _locked(self) -> AsyncIterator[None]:
        """The wait ends, as the worker that holds the lock may be frozen."""
        lock = FileLock(self._git.folder.with_suffix(".lock"), thread_local=False)
        deadline = time.monotonic() + FETCH_SECONDS
        while not lock.is_locked:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                if time.monotonic() > deadline:
                    raise RepositoryError(f"Another fetch of {self.repository.name} has not ended.") from None
                await asyncio.sleep(LOCK_SECONDS)
        try:
            yield
        finally:
            lock.release()

    def _remove_leftovers(self) -> None:
        """A git that was killed leaves locks, which would fail every later fetch, and half a pack."""
        for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*"):
            for path in self._git.folder.glob(pattern):
                path.unlink(missing_ok=True)

    def _packed_bytes(self) -> int:
        size = 0
        for path in self.objects.glob("pack/*"):
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        return size

    async def _remote(self, git: Git, *arguments: str, check: bool = True) -> GitResult:
        # After a redirect git would send the header to the new host too.
        configuration = KEEP_EVERYTHING | GIVE_UP_ON_SILENCE | {"http.followRedirects": "false"}
        if self._authorization:
            configuration["http.extraHeader"] = f"Authorization: {self._authorization}"
        result = await git.run(
            *arguments,
            environment={"GIT_ALLOW_PROTOCOL": self.repository.url.partition(":")[0]},
            configuration=configuration,
            check=False,
            seconds=FETCH_SECONDS,
        )
        if check and result.exit_code:
            raise self._explain(arguments[0], result)
        return result

    def _explain(self, command: str, result: GitResult) -> RepositoryError:
        name = self.repository.name
        if re.search(
            "could not read Username|Authentication failed|error: 40[13]|' not found", result.errors
        ):
            return RepositoryError(
                f"The forge does not let the bot read {name}. "
                "The operator should check its URL in THREADCREW_REPOS, and THREADCREW_FORGE_TOKEN."
            )
        if re.search(r"error: 30\d", result.errors):
            return RepositoryError(
                f"{name} has moved. The operator should put its new URL in THREADCREW_REPOS."
            )
        return GitFailed(command, result)
