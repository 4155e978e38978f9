"""What may be asked for: a name with extras and versions, never a URL, a path or a flag."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from agents.packages.errors import PackageError

NPM = "npm:"
MAX_NAME_CHARACTERS = 80
MAX_REQUEST_CHARACTERS = 400
NPM_NAME = r"(?:@[a-z0-9][a-z0-9._-]*/)?[A-Za-z0-9][A-Za-z0-9._-]*"
NPM_RANGE = r"(?!\.)[A-Za-z0-9.^~<>=*|+ -]*"
NPM_ARCHIVE = re.compile(r"\.(tgz|tar|tar.gz)\s*$", re.IGNORECASE)
"""npm takes a name or a version that ends like this for a file."""
PYTHON_ARCHIVE = re.compile(r"\.(whl|zip|tgz|tar|tar\.\w+|txt)$", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    name: str
    """It is normalised, and begins with `npm:` for an npm package."""
    versions: str = ""
    extras: tuple[str, ...] = ()

    @property
    def is_npm(self) -> bool:
        return self.name.startswith(NPM)

    def __str__(self) -> str:
        if self.is_npm:
            return f"{self.name}@{self.versions}" if self.versions else self.name
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        return f"{self.name}{extras}{self.versions}"


def parse_request(text: str) -> Request | None:
    """Return None for a requirement whose marker excludes this machine."""
    text = text.strip()
    if len(text) > MAX_REQUEST_CHARACTERS:
        raise _refusal(text)
    request = _npm_request(text) if text.lower().startswith(NPM) else _python_request(text)
    if request and len(request.name) > MAX_NAME_CHARACTERS:
        raise _refusal(text)
    return request


def is_allowed(request: Request, allowed: Sequence[str] | None) -> bool:
    if allowed is None:
        return True
    if request.is_npm:
        patterns = [pattern for pattern in allowed if pattern.startswith(NPM)]
    else:
        patterns = [canonicalize_name(pattern) for pattern in allowed if not pattern.startswith(NPM)]
    return any(fnmatchcase(request.name.lower(), pattern) for pattern in patterns)


def names_of(requests: Iterable[Request]) -> list[str]:
    return list(dict.fromkeys(request.name for request in requests))


def _python_request(text: str) -> Request | None:
    try:
        requirement = Requirement(text)
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            return None
    except (InvalidRequirement, ValueError, KeyError) as error:
        raise _refusal(text) from error
    # `===` takes any text, a path included.
    if requirement.url or "===" in text or PYTHON_ARCHIVE.search(requirement.name):
        raise _refusal(text)
    extras = tuple(sorted(map(canonicalize_name, requirement.extras)))
    return Request(canonicalize_name(requirement.name), str(requirement.specifier), extras)


def _npm_request(text: str) -> Request:
    match = re.fullmatch(f"({NPM_NAME})(?:@({NPM_RANGE}))?", text[len(NPM) :])
    if not match or NPM_ARCHIVE.search(match[1]) or NPM_ARCHIVE.search(text):
        raise _refusal(text)
    versions = (match[2] or "").strip()
    if versions.startswith("."):
        raise _refusal(text)
    return Request(NPM + match[1], versions)


def _refusal(text: str) -> PackageError:
    # A manifest's URL can hold a password.
    shown = re.sub(r"://\S*", "://…", text)[:60]
    return PackageError(f"{shown!r} is not a package's name and version. URLs, paths and flags are refused.")
