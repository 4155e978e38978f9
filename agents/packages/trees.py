"""Puts cached packages together as one tree of hard links, so that each file is on disk once."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from agents.packages.cache import Entry
from agents.packages.npm_lock import NodeModule


def link_tree(source: Path, target: Path) -> None:
    """A path that is taken stays as it is: writing to it would change the cached package that has it."""
    for parent, folders, names in os.walk(source):
        destination = target / Path(parent).relative_to(source)
        try:
            make_folder(destination)
        except (FileExistsError, NotADirectoryError):
            folders.clear()
            continue
        for name in names:
            try:
                os.link(f"{parent}/{name}", destination / name)
            except FileExistsError:
                continue
            except OSError:
                # Some file systems have no hard links.
                if not os.path.lexists(destination / name):
                    shutil.copy2(f"{parent}/{name}", destination / name)


def make_folder(folder: Path) -> None:
    """Commands may run as another user, who must be able to enter it whatever the bot's umask."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir()
        folder.chmod(0o755)


def build_node_modules(
    root: Path, modules: Sequence[NodeModule], entries: Mapping[tuple[str, str], Entry]
) -> None:
    make_folder(root / "node_modules")
    for module in modules:
        link_tree(entries[module.name, module.version].files, root / module.location)
    # The links come last, so nothing is written through one.
    for module in sorted(modules, key=lambda module: len(module.location)):
        parent, _, folder = module.location.rpartition("node_modules/")
        scripts = root / parent / "node_modules" / ".bin"
        for name, path in entries[module.name, module.version].about["scripts"].items():
            with suppress(FileExistsError, NotADirectoryError):
                make_folder(scripts)
                (scripts / name).symlink_to(f"../{folder}/{path}")
