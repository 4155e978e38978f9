"""The repositories that the operator lists. It imports nothing heavy."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

FOLDER = "repo"
"""Where the open repository lies in the workspace."""
MAX_FILES = 50_000
MAX_TREE_MB = 512
MAX_MIRROR_MB = 2048
FETCH_SECONDS = 300

_PATH = re.compile(r"(?P<prefix>(?:/[\w.~-]+)*)/(?P<name>\w[\w.-]*/(?!\.+$)[\w.-]+)", re.ASCII)
_EXAMPLE = "such as https://github.com/acme/shop"


class RepositoryError(Exception):
    """A repository cannot be used as asked. The text names the cause, holds no secret, and may be shown."""


@dataclass(frozen=True)
class Repository:
    site: str
    """The forge's address with no closing slash, such as `https://github.com` or `https://acme.dev/git`."""
    name: str
    """`owner/name`."""

    @property
    def url(self) -> str:
        return f"{self.site}/{self.name}"

    def is_called(self, name: str) -> bool:
        """Say whether a name, or the URL of it or of one of its pages, stands for this repository."""
        host = self.site.partition("://")[2]
        start = rf"(?:(?:https?://|git@)?(?:www\.)?{re.escape(host)}[/:])?"
        pattern = rf"{start}{re.escape(self.name)}(?:[/#?].*)?"
        return bool(re.fullmatch(pattern, _without_ending(name), re.IGNORECASE))


@dataclass(frozen=True)
class ReposConfig:
    repositories: tuple[Repository, ...] = ()
    forge: str = "github"
    token: str | None = field(default=None, repr=False)
    allow_guests: bool = False
    """Guests and people of other organisations may use the repositories."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(repository.name for repository in self.repositories)


def parse_repositories(urls: Iterable[str]) -> tuple[Repository, ...]:
    """Raise `ValueError` on a bad list. Its text never repeats a URL, which may hold a password."""
    found = {repository.url.lower(): repository for repository in map(parse_repository, urls)}
    if len({repository.site for repository in found.values()}) > 1:
        raise ValueError(
            f"should name repositories of one forge, as the token goes to each, by URLs {_EXAMPLE}"
        )
    return tuple(found.values())


def parse_repository(url: str) -> Repository:
    parts = urlsplit(_without_ending(url))
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"should be URLs that start with https://, {_EXAMPLE}")
    if "@" in parts.netloc:
        raise ValueError("should hold no user name or token. Put the token in THREADCREW_FORGE_TOKEN")
    host = parts.netloc.lower().replace("www.github.com", "github.com")
    path = _PATH.fullmatch(parts.path)
    if not path or parts.query or parts.fragment or (path["prefix"] and host == "github.com"):
        raise ValueError(f"should be URLs that end with an owner and a name, {_EXAMPLE}")
    return Repository(f"{parts.scheme}://{host}{path['prefix']}", path["name"])


def _without_ending(url: str) -> str:
    return url.strip().strip("<>").rstrip("/").removesuffix(".git")
