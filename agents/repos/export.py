"""Writes a checkout's files and its `.git` into a staging folder, which no sandbox can reach until it is moved."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from agents.repos.checkout import Checkout
from agents.repos.git import Git
from agents.repos.ignore import CACHES
from agents.repos.trees import build_tree, download
from agents.seam import Files

ALTERNATES = "objects/info/alternates"
IN_PARALLEL = {"checkout.workers": "2"}
NO_CONVERSION = b"* -text -filter -ident -working-tree-encoding\n"
"""It overrides every `.gitattributes`, so a file has the very bytes of its blob."""
# The files get their owner after the index is written, so git is to look only at their sizes and times.
SANDBOX_CONFIGURATION = b"""[core]
\trepositoryformatversion = 0
\tcheckStat = minimal
\ttrustctime = false
\tquotePath = false
[gc]
\tauto = 0
[user]
\tname = coder
\temail = coder@sandbox.invalid
"""


def initial_git_files(checkout: Checkout, refs: Mapping[str, str], history: str) -> dict[str, bytes]:
    """Return the files of a `.git` that borrows its objects from the folder `history`."""
    named = {name.replace("refs/heads/", "refs/remotes/origin/", 1): target for name, target in refs.items()}
    named[f"refs/heads/{checkout.branch}"] = checkout.base
    return {
        "HEAD": os.fsencode(f"ref: refs/heads/{checkout.branch}\n"),
        "packed-refs": os.fsencode("".join(f"{target} {name}\n" for name, target in sorted(named.items()))),
        "config": SANDBOX_CONFIGURATION,
        "info/attributes": NO_CONVERSION,
        "info/exclude": CACHES,
        ALTERNATES: os.fsencode(f"{history}\n"),
    }


async def export(git: Git, checkout: Checkout, files: Files, git_files: Mapping[str, bytes]) -> Path:
    """Return the staging folder, which lies in the scratch repository `git`."""
    staging, dot_git = git.folder / "staging", git.folder / "dot-git"
    staging.mkdir()
    (dot_git / "refs").mkdir(parents=True)
    (git.folder / "info/attributes").write_bytes(NO_CONVERSION)

    async def check_out(tree: str) -> None:
        environment = {"GIT_WORK_TREE": str(staging), "GIT_INDEX_FILE": str(git.folder / "exported")}
        await git.run("read-tree", "--reset", "-u", tree, environment=environment, configuration=IN_PARALLEL)

    await check_out(checkout.base)
    shutil.copy2(git.folder / "exported", dot_git / "index")
    if checkout.changes:
        await check_out(await build_tree(git, checkout, files))
    for path, content in git_files.items():
        _with_parents(dot_git / path).write_bytes(content)
    for path, blob in checkout.git_files.items():
        await download(files, checkout.blob_path(blob), _with_parents(dot_git / path))
    dot_git.rename(staging / ".git")
    return staging


def _with_parents(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
