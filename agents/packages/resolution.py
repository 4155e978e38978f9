"""Decides a thread's versions from what it asked for, what its repository declares, and what it has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from agents.packages.errors import PackageError
from agents.packages.installer import Installer
from agents.packages.names import NPM, Request
from agents.packages.npm_lock import NodeModule

MAX_LEFT_OUT = 8


def combine(earlier: Sequence[Request], later: Sequence[Request]) -> list[Request]:
    """A later request's versions replace those of earlier ones for the package. Extras are kept."""
    decided = {request.name for request in later if request.versions}
    kept = [replace(one, versions="") if one.name in decided else one for one in earlier]
    # npm takes one range for a package, and the last request decides it.
    ranged = {one.name for one in kept if one.is_npm and one.versions}
    return list(dict.fromkeys([*kept, *(one for one in later if one.name not in ranged)]))


async def resolve_wheels(
    installer: Installer, requests: Sequence[Request], preferred: Mapping[str, str]
) -> dict[str, str]:
    """Keep the preferred versions if that can be done, so that a new package changes no other."""
    requests = [request for request in requests if not request.is_npm]
    pins = dict(preferred)
    for request in requests:
        if request.name in pins and not _admits(request.versions, pins[request.name]):
            del pins[request.name]
    try:
        return await installer.resolve_wheels(requests, pins)
    except PackageError as error:
        if not (pins and error.may_be_a_pin):
            raise
    return await installer.resolve_wheels(requests, {})


async def resolve_modules(
    installer: Installer, requests: Sequence[Request], preferred: Mapping[str, str]
) -> list[NodeModule]:
    pinned = [replace(one, versions=preferred.get(one.name, one.versions)) for one in requests if one.is_npm]
    return await installer.resolve_modules(pinned)


def leave_out(declared: list[Request], error: PackageError, skipped: list[str]) -> list[Request]:
    """Give the declared packages without the one that failed. Raise the error if that would not help."""
    rest = [one for one in declared if error.culprit not in (one.name, one.name.removeprefix(NPM))]
    if rest == declared or len(skipped) >= MAX_LEFT_OUT:
        raise error
    skipped.append(f"{error.culprit} was left out: {error}")
    return rest


def _admits(versions: str, version: str) -> bool:
    try:
        return SpecifierSet(versions).contains(version, prereleases=True)
    except ValueError:
        return False
