"""What a thread stores about its pull request, so that any worker can go on with it."""

import json
import re
import time
from dataclasses import asdict, dataclass
from hashlib import sha256

from agents.seam import Files, Notes

PREFIX = "threadcrew/"
PROPOSALS = "/repos/.proposals/"
"""Among the thread's stored files. The sandbox neither sees nor writes a path that begins with a slash."""
KEPT_SECONDS = 3 * 24 * 3600
"""Longer than an approval stays open."""


@dataclass(frozen=True)
class Branch:
    """The thread's own branch in one repository. It has at most one pull request."""

    name: str
    target: str
    number: int | None = None


def branch_name(thread_id: str, title: str, serial: int) -> str:
    words = [word for word in re.findall(r"\w+", title.lower()) if word.isascii()][:5]
    mark = sha256(f"{thread_id}:{serial}".encode()).hexdigest()[:8]
    return PREFIX + "-".join([*(word[:16] for word in words), mark])


async def load_branch(notes: Notes, repository: str) -> Branch | None:
    stored = await notes.get(f"branch:{repository.lower()}")
    return Branch(**json.loads(stored)) if stored else None


async def save_branch(notes: Notes, repository: str, branch: Branch) -> None:
    await notes.put(f"branch:{repository.lower()}", json.dumps(asdict(branch)))


@dataclass(frozen=True)
class Proposal:
    """What the requester is asked to approve. It never changes, and its commit's objects are stored with it."""

    repository: str
    branch: str
    target: str
    number: int | None
    """The open pull request that it adds to."""
    earlier_branch: str | None
    """The thread's branch when this was proposed."""
    is_first_push: bool
    parent: str
    commit: str
    """The same as `parent` if all is pushed already, and only the pull request is missing."""
    tree: str
    title: str
    message: str
    description: str
    asked_by: str
    receipts: str
    question: str
    diff_file: str
    """The diff, if it is too long for the question."""
    made_at: int


@dataclass(frozen=True)
class ProposalStore:
    files: Files
    key: str

    @property
    def _record(self) -> str:
        return f"{PROPOSALS}{self.key}.json"

    @property
    def _pack(self) -> str:
        return f"{PROPOSALS}{self.key}.pack"

    async def load(self) -> Proposal | None:
        try:
            return Proposal(**json.loads(await self.files.read(self._record)))
        except KeyError:
            return None

    async def objects(self) -> bytes:
        return await self.files.read(self._pack)

    async def save(self, proposal: Proposal, objects: bytes) -> None:
        """Store it, and drop those that nobody answered."""
        for path in await self.files.listing():
            if path.startswith(PROPOSALS) and path.endswith(".json"):
                other = ProposalStore(self.files, path.removeprefix(PROPOSALS).removesuffix(".json"))
                if (old := await other.load()) and old.made_at < time.time() - KEPT_SECONDS:
                    await other.remove()
        await self.files.save({self._record: json.dumps(asdict(proposal)).encode(), self._pack: objects})

    async def remove(self) -> None:
        await self.files.save({self._record: None, self._pack: None})
