"""Commits and merges, made in a scratch repository on the host with no work tree."""

import os
from dataclasses import dataclass

from agents.repos.config import RepositoryError
from agents.repos.git import Git, GitFailed

NAME, EMAIL = "threadcrew", "noreply@threadcrew.invalid"
OURS, THEIRS = "your-changes", "their-commits"
"""The labels on conflict markers."""
OLD_GIT = "Merging needs git 2.38 or later on the host. The operator should upgrade it."
_USAGE_ERROR = 129


@dataclass(frozen=True)
class Merge:
    tree: str
    conflicts: tuple[str, ...] = ()
    """In `tree` these files hold both sides between markers. Of a binary file it holds ours."""


async def commit_tree(git: Git, tree: str, *parents: str, message: str = "", at: int = 1) -> str:
    """The same arguments always give the same commit."""
    identity = {"NAME": NAME, "EMAIL": EMAIL, "DATE": f"@{at} +0000"}
    environment = {f"GIT_{role}_{key}": identity[key] for role in ("AUTHOR", "COMMITTER") for key in identity}
    options = [word for parent in parents for word in ("-p", parent)]
    stdin = message.encode(errors="replace")
    return (
        await git.run("commit-tree", f"{tree}^{{tree}}", *options, stdin=stdin, environment=environment)
    ).text


async def tree_of(git: Git, commit: str) -> str:
    return (await git.run("rev-parse", f"{commit}^{{tree}}")).text


async def merge(git: Git, *, base: str, ours: str, theirs: str) -> Merge:
    """Merge two trees or commits from a given base, whatever their history, which people may have rewritten."""
    root = await commit_tree(git, base)
    for label, side in (OURS, ours), (THEIRS, theirs):
        await git.run("update-ref", f"refs/heads/{label}", await commit_tree(git, side, root, message=label))
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    result = await git.run("merge-tree", *options, OURS, THEIRS, check=False)
    if result.exit_code == _USAGE_ERROR:
        raise RepositoryError(OLD_GIT)
    if result.exit_code > 1 or not result.output:
        raise GitFailed("merge-tree", result)
    tree, *conflicts = os.fsdecode(result.output).rstrip("\0").split("\0")
    return Merge(tree, tuple(conflicts))


async def merge_base(git: Git, one: str, other: str) -> str | None:
    return (await git.run("merge-base", one, other, check=False)).text or None


async def find_own_commit(git: Git, head: str, *, after: str, subject: str, at: int) -> str | None:
    """Find a commit of ours by its subject and its author's date, which stay when it is rebased."""
    log = await git.run("log", "-z", "--format=%H %ae %at %s", head, f"^{after}")
    for record in log.text.split("\0"):
        commit, _, rest = record.partition(" ")
        if rest == f"{EMAIL} {at} {subject}":
            return commit
    return None


async def pack(git: Git, commit: str, *, beyond: str) -> bytes:
    """Give the objects of a commit that an earlier commit does not have."""
    wanted = f"{commit}\n^{beyond}\n".encode()
    return (await git.run("pack-objects", "--quiet", "--revs", "--stdout", stdin=wanted)).output


async def unpack(git: Git, objects: bytes) -> None:
    await git.run("index-pack", "--stdin", stdin=objects)
