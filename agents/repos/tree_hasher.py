"""Gives the id that git would give the tree of a commit with changes, hashing only the folders that changed.

Git itself needs an index of every file for that, which in a large repository costs more than most commands.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Mapping

from agents.repos.checkout import Change, Entry

TREE = "40000"


class TreeHasher:
    def __init__(self, files: Mapping[str, Entry], folders: Mapping[str, str]) -> None:
        """`folders` has the tree id of each folder of the commit. The top one is named ""."""
        self._top = folders[""]
        self._children: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        for path, entry in files.items():
            parent, _, name = path.rpartition("/")
            self._children[parent][name] = entry
        for path in sorted(folders.keys() - {""}, key=len, reverse=True):
            # Like git's index, this knows no folder that has no file.
            if path in self._children:
                parent, _, name = path.rpartition("/")
                self._children[parent][f"{name}/"] = Entry(TREE, folders[path])

    def tree_id(self, changes: Mapping[str, Change]) -> str:
        if not changes:
            return self._top
        edits: defaultdict[str, dict[str, Entry | None]] = defaultdict(dict)
        for path, change in changes.items():
            parent, _, name = path.rpartition("/")
            edits[parent][name] = change.after
            while parent and (parent := parent.rpartition("/")[0]) not in edits:
                edits[parent] = {}
        for folder in sorted(edits.keys() - {""}, key=len, reverse=True):
            parent, _, name = folder.rpartition("/")
            entries = self._edited(folder, edits[folder])
            edits[parent][f"{name}/"] = Entry(TREE, _hash(entries)) if entries else None
        return _hash(self._edited("", edits[""]))

    def _edited(self, folder: str, edits: Mapping[str, Entry | None]) -> dict[str, Entry]:
        entries = {**self._children.get(folder, {}), **edits}
        return {name: entry for name, entry in entries.items() if entry}


def _hash(entries: Mapping[str, Entry]) -> str:
    """A folder's name ends with a slash here, which gives git's order."""
    content = b"".join(
        os.fsencode(f"{entries[name].mode} {name.removesuffix('/')}\0") + bytes.fromhex(entries[name].id)
        for name in sorted(entries, key=os.fsencode)
    )
    return hashlib.sha1(b"tree %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
