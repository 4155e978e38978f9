"""What the team needs of a service that hosts a repository. It imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol


class ForgeError(Exception):
    """The forge refused a request, or did not answer. The text names the cause and the fix, and no secret."""

    def __init__(self, text: str, status: int | None = None, reason: str = "") -> None:
        super().__init__(text)
        self.status = status
        self.reason = reason
        """The forge's own words."""

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status == 429 or self.status >= 500


@dataclass(frozen=True)
class RepoInfo:
    name: str
    """`owner/name` as it is now, which differs from the address after a renaming."""
    private: bool
    """It cannot be read without signing in."""
    default_branch: str
    can_push: bool
    """The token's account may push, and the repository is not archived. The token itself may allow less."""


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    title: str
    body: str
    state: Literal["open", "closed", "merged"]
    draft: bool
    head: str
    """The last commit of its branch that it has seen."""
    base: str
    """The branch that it is to be merged into."""


@dataclass(frozen=True)
class Comment:
    """A comment on a pull request, a review, or a review's comment on a line."""

    author: str
    text: str
    url: str
    created_at: str
    """ISO 8601."""
    verdict: Literal["", "approved", "requested changes"] = ""
    path: str = ""
    line: int | None = None


@dataclass(frozen=True)
class CommitCheck:
    """What one CI job says of a commit."""

    name: str
    state: Literal["passed", "failed", "pending"]
    url: str
    detail: str


class Forge(Protocol):
    """One repository on its forge. Each coroutine raises `ForgeError`."""

    @property
    def git_authorization(self) -> str:
        """The `Authorization` header for git over HTTP, which is a secret. Empty if there is no token."""

    def permalink(self, commit: str, path: str, first_line: int = 0, last_line: int = 0) -> str:
        """The address of a file as it is in a commit, or of some of its lines."""

    async def repository(self) -> RepoInfo: ...

    async def check_push(self) -> None:
        """Raise `ForgeError` unless the token may push. Nothing is changed."""

    async def find_pull_request(self, branch: str, base: str) -> PullRequest | None:
        """The one from this branch of the repository itself into `base`, whatever its state."""

    async def pull_request(self, number: int) -> PullRequest: ...

    async def create_pull_request(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Open a draft, or an ordinary pull request where the forge allows no draft."""

    async def set_body(self, number: int, body: str) -> None: ...

    async def comments(self, number: int) -> Sequence[Comment]:
        """All that people and bots have published on a pull request, the oldest first."""

    async def checks(self, commit: str) -> Sequence[CommitCheck]:
        """The latest word of each check."""
