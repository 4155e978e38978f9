"""Turns a checkout into a git tree and back, in a scratch repository of the mirror."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from agents.repos.checkout import SUBMODULE, Change, Checkout, Entry, checkout_changes
from agents.repos.config import MAX_FILES, MAX_TREE_MB, RepositoryError
from agents.repos.git import Git, OutputTooLong
from agents.sandbox.config import MB
from agents.sandbox.threads import in_thread
from agents.seam import Files

NO_OBJECT = "0" * 40
LISTED_BYTES_A_FILE = 500


async def list_tree(git: Git, commit: str) -> dict[str, Entry]:
    """Return each file of a commit. Raise `RepositoryError` if they are too many or too large to open."""
    too_many = RepositoryError(f"The repository is too large: it has more than {MAX_FILES:,} files.")
    try:
        room = MAX_FILES * LISTED_BYTES_A_FILE
        listed = (await git.run("ls-tree", "-r", "-z", "--long", commit, most_bytes=room)).output
    except OutputTooLong:
        raise too_many from None
    if listed.count(b"\0") > MAX_FILES:
        raise too_many
    return await in_thread(_parse_listing, listed)


def _parse_listing(listed: bytes) -> dict[str, Entry]:
    entries, total = {}, 0
    for record in os.fsdecode(listed).split("\0")[:-1]:
        details, _, path = record.partition("\t")
        mode, _, blob, size = details.split()
        entries[path] = Entry(mode, blob)
        total += int(size) if size.isdigit() else 0
    if total > MAX_TREE_MB * MB:
        raise RepositoryError(f"The repository is too large: its files have over {MAX_TREE_MB} MB.")
    return entries


async def list_folders(git: Git, commit: str) -> dict[str, str]:
    """Return the tree id of each folder of a commit. The top one is named ""."""
    listed = os.fsdecode((await git.run("ls-tree", "-r", "-d", "-z", commit)).output)
    records = (record.partition("\t") for record in listed.split("\0")[:-1])
    folders = {path: details.split()[2] for details, _, path in records if " tree " in details}
    return folders | {"": await tree_id(git, commit, {})}


async def tree_id(git: Git, base: str, changes: Mapping[str, Change]) -> str:
    """Return the id of the tree of a commit with changes. It needs none of their contents."""
    if not changes:
        return (await git.run("rev-parse", f"{base}^{{tree}}")).text
    entries = [(path, change.after or Entry("0", NO_OBJECT)) for path, change in changes.items()]
    # Deletions come first, as a file may have taken the place of a folder.
    entries.sort(key=lambda pair: pair[1].id != NO_OBJECT)
    records = "".join(f"{entry.mode} {entry.id}\t{path}\0" for path, entry in entries)
    await git.run("read-tree", base)
    await git.run("update-index", "-z", "--index-info", stdin=os.fsencode(records))
    return (await git.run("write-tree", "--missing-ok")).text


async def build_tree(git: Git, checkout: Checkout, files: Files) -> str:
    """Write the checkout's tree, with the changed files' contents, and return its id. The base must be there."""
    entries = [change.after for change in checkout.changes.values() if change.after]
    blobs = sorted({entry.id for entry in entries if entry.mode != SUBMODULE})
    for blob in blobs:
        await download(files, checkout.blob_path(blob), git.folder / blob)
    if blobs:
        names = "".join(f"{blob}\n" for blob in blobs).encode()
        written = await git.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names)
        if written.text.split() != blobs:
            raise RepositoryError("A changed file is not stored as it was written.")
    return await tree_id(git, checkout.base, checkout.changes)


async def download(files: Files, path: str, target: Path) -> None:
    with target.open("wb") as file:
        async for chunk in files.stream(path):
            await in_thread(file.write, chunk)


async def diff_trees(git: Git, before: str, after: str) -> dict[str, Change]:
    fields = os.fsdecode((await git.run("diff-tree", "-r", "-z", "--no-renames", before, after)).output)
    records, changes = fields.split("\0")[:-1], {}
    for details, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old, new, _ = details.removeprefix(":").split()
        changes[path] = Change(_entry(old_mode, old), _entry(new_mode, new))
    return changes


def _entry(mode: str, blob: str) -> Entry | None:
    return None if blob == NO_OBJECT else Entry(mode, blob)


async def move_base(
    git: Git, checkout: Checkout, files: Files, base: str, tree: str | None = None, *, pinned: bool = True
) -> Checkout:
    """Store the checkout with a new base, which the forge must have. The workspace follows at its next use.

    Its files become those of `tree`, or with None those of the base. The coder's stashes are kept.
    """
    changes = await diff_trees(git, base, tree) if tree else {}
    moved = replace(
        checkout,
        base=base,
        tree=await tree_id(git, tree or base, {}),
        changes=changes,
        git_files=checkout.git_files_without_head(),
        pinned=pinned,
    )
    contents = {
        blob: (await git.run("cat-file", "blob", blob)).output for blob in moved.blobs() - checkout.blobs()
    }
    await files.save(await checkout_changes(files, moved, contents))
    return moved
