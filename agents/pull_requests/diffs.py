"""A commit's changes as a person is shown them: each file, what is special about it, and the whole diff."""

import os
from dataclasses import dataclass

import regex

from agents.pull_requests import commits
from agents.redaction import Redactor
from agents.repos.checkout import EXECUTABLE, LINK, SUBMODULE
from agents.repos.config import RepositoryError
from agents.repos.git import Git

MOST_FILES = 1_000
MOST_DIFF_BYTES = 1_000_000
_CI = regex.compile(
    r"(?i)^(?:\.(?:github|gitea|forgejo)/(?:workflows|actions|scripts|dependabot\.ya?ml$)"
    r"|\.?ci/|\.(?:circleci|buildkite|woodpecker|drone|travis|gitlab|semaphore|teamcity|tekton|cirrus|builds)\b"
    r"|\.?(?:azure-pipelines|bitbucket-pipelines|appveyor|cloudbuild|buildspec)\b|\.pre-commit-config\.)"
    r"|(?:^|/)(?:Jenkinsfile[^/]*|action\.ya?ml|CODEOWNERS)$|^\.(?:github|gitea|forgejo)$"
)
_HIDDEN = regex.compile(r"(?V1)[[\p{Default_Ignorable_Code_Point}\p{C}\p{Z}\u2800]--[ \t\n]]")
_LEFT_MARKER = regex.compile(rf"(?m)^\+(?:<{{7}} {commits.OURS}|>{{7}} {commits.THEIRS})\b")
_KINDS = {LINK: "a symbolic link", SUBMODULE: "a submodule", EXECUTABLE: "executable"}
_BINARY = "binary, so not shown"
_STATUSES = {"A": "new", "D": "deleted"}
_OPTIONS = ("-r", "--find-renames", "--no-ext-diff", "--no-textconv")


@dataclass(frozen=True)
class ChangedFile:
    path: str
    old_path: str
    notes: tuple[str, ...]
    """Such as "new", "executable" and "+3 −1"."""

    @property
    def is_binary(self) -> bool:
        return _BINARY in self.notes

    @property
    def is_ci(self) -> bool:
        """It decides what CI runs, or who has to review."""
        return bool(_CI.search(self.path) or _CI.search(self.old_path))


@dataclass(frozen=True)
class Diff:
    files: tuple[ChangedFile, ...]
    text: str
    """With the characters that do not show spelled out."""
    adds_hidden: bool


def spelled_out(text: str) -> str:
    return _HIDDEN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


async def read_diff(git: Git, before: str, after: str, redact: Redactor) -> Diff:
    """Raise `RepositoryError` for changes that cannot be put to a person, or must not be pushed."""
    files = await _changed_files(git, before, after)
    patch = (await git.run("diff-tree", *_OPTIONS, "--patch", before, after)).output
    if len(patch) > MOST_DIFF_BYTES:
        raise RepositoryError(
            f"The diff has {len(patch):,} bytes, and a person can be asked to approve {MOST_DIFF_BYTES:,}. "
            "Leave out generated files, or propose a part first."
        )
    text = patch.decode(errors="backslashreplace")
    if _LEFT_MARKER.search(text):
        raise RepositoryError(f"Conflict markers are left. Find them with `git grep -n {commits.OURS}`.")
    added = "\n".join(line[1:] for line in text.split("\n") if line.startswith("+"))
    if redact(added) != added:
        raise RepositoryError("The changes hold one of the bot's own secrets. Take it out.")
    return Diff(
        files, spelled_out(text), adds_hidden=bool(_HIDDEN.search(added.replace("\r\n", "\n").rstrip("\r")))
    )


async def _changed_files(git: Git, before: str, after: str) -> tuple[ChangedFile, ...]:
    listed = await git.run("diff-tree", *_OPTIONS, "-z", "--raw", "--numstat", before, after)
    fields = iter(os.fsdecode(listed.output).split("\0")[:-1])
    entries, counts = [], []
    for field in fields:
        if field.startswith(":"):
            old_mode, mode, _, _, status = field[1:].split()
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            entries.append((path, old_path, _status_notes(status, old_mode, mode)))
        else:
            added, removed, path = field.split("\t", 2)
            counts.append(_BINARY if added == "-" else f"+{added} −{removed}")
            if not path:  # A renamed file's two names follow.
                next(fields), next(fields)
    if len(entries) > MOST_FILES:
        raise RepositoryError(
            f"{len(entries):,} files are changed, and the limit is {MOST_FILES:,}. "
            "Delete generated files or add them to .gitignore."
        )
    return tuple(
        ChangedFile(path, old_path, (*notes, count))
        for (path, old_path, notes), count in zip(entries, counts, strict=True)
    )


def _status_notes(status: str, old_mode: str, mode: str) -> list[str]:
    notes = [_STATUSES[status]] if status in _STATUSES else []
    if mode in _KINDS and (mode != old_mode or mode != EXECUTABLE):
        notes.append(_KINDS[mode])
    elif mode != old_mode and not notes:
        notes.append(f"no longer {_KINDS.get(old_mode, 'of its earlier mode')}")
    return notes
