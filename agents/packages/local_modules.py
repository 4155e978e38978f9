"""Gives the open repository a `node_modules` of links, since many tools and scripts look only there.

The folder itself can be written, as tools keep their caches in it. Git ignores it, so it is never stored.
"""

import os
from contextlib import suppress
from pathlib import Path

NODE_MODULES = "/node_modules"
"""Where commands see the thread's npm packages. Node finds them there from any folder."""


def link_modules(repository: Path, installed: Path, seen_at: str) -> None:
    """Link each entry of the host's folder `installed`, which commands see at `seen_at`. No command may be running."""
    folder = repository / "node_modules"
    with suppress(FileExistsError):
        folder.mkdir()
        owner = repository.stat()
        os.chown(folder, owner.st_uid, owner.st_gid)
    if folder.is_symlink() or not folder.is_dir():
        return
    wanted = {entry.name: f"{seen_at}/{entry.name}" for entry in installed.iterdir()}
    for entry in folder.iterdir():
        is_ours = entry.is_symlink() and entry.readlink().parts[-2:] == ("node_modules", entry.name)
        if is_ours and str(entry.readlink()) != wanted.get(entry.name):
            entry.unlink()
    for name, target in wanted.items():
        with suppress(FileExistsError):
            (folder / name).symlink_to(target)
