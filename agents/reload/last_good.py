"""Chooses which edits to take, so that a faulty file holds back no other."""

from collections.abc import Callable, Collection
from pathlib import Path

from agents.definitions import Definitions
from agents.souls.snapshot import Kind, Snapshot

Edit = frozenset[Path]
"""Files that change together or not at all."""


def changed_paths(before: Snapshot, after: Snapshot) -> list[Path]:
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))


def with_versions(files: Snapshot, paths: Collection[Path], source: Snapshot) -> Snapshot:
    """Give `files` with these paths as `source` has them, or lacks them."""
    kept = {path: saved for path, saved in files.items() if path not in paths}
    taken = {path: source[path] for path in paths if path in source}
    return dict(sorted((kept | taken).items()))


def sound_part(
    good: Definitions, faulty: Definitions, load: Callable[[Snapshot], Definitions]
) -> Definitions:
    """Give the good definitions with each edit of the faulty ones that causes no problem."""

    def trial(edits: Collection[Edit]) -> Definitions:
        return load(with_versions(good.files, {path for edit in edits for path in edit}, faulty.files))

    edits = _edits(good.files, faulty.files)
    taken, result = edits, faulty
    while taken and result.problems.found:
        at_fault = {path for path, _, _ in result.problems.found}
        blamed = [edit for edit in taken if edit & at_fault]
        if not blamed:
            # The problem shows in a file that was not edited, as when a soul that it names was deleted.
            left = {edit: len(trial({*taken} - {edit}).problems.found) for edit in taken}
            blamed = [min(left, key=left.__getitem__)]
        taken = [edit for edit in taken if edit not in blamed]
        result = trial(taken)

    # An edit may have been blamed for another's fault.
    for edit in edits:
        if edit not in taken and not (wider := trial([*taken, edit])).problems.found:
            taken, result = [*taken, edit], wider
    return result if taken else good


def _edits(before: Snapshot, after: Snapshot) -> list[Edit]:
    """Each file is an edit of its own, except those that vanish with a deleted soul or in an unreadable folder."""
    paths = changed_paths(before, after)
    deleted = [path for path in paths if path not in after]
    folders = {path.parent for path in deleted if before[path].kind is Kind.SOUL}
    folders |= {path for path, saved in after.items() if saved.kind is Kind.CLOSED}
    edits: dict[Path, set[Path]] = {}
    for path in paths:
        folder = next((parent for parent in path.parents if parent in folders and path not in after), None)
        edits.setdefault(folder or path, set()).add(path)
    return [frozenset(edit) for edit in edits.values()]
