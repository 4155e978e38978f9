"""A repository as a team would have it, which tests reach by a `file:` URL."""

import os
import subprocess

from agents.repos.config import Repository

ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Ada" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "ada@example.com" for role in ("AUTHOR", "COMMITTER")},
}


class Link(str):
    """The target of a symbolic link."""


class Program(str):
    """The text of an executable file."""


class Submodule(str):
    """The commit of a submodule."""


MODES = {Link: b"120000", Program: b"100755"}


class BareRepository:
    def __init__(self, folder):
        self.folder = folder

    def git(self, *arguments, stdin=b""):
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.folder,
            env=ENVIRONMENT,
            input=stdin,
            capture_output=True,
            check=True,
        )
        return done.stdout.decode(errors="replace").strip()

    def commit(self, files, message="Change", branch="main", *, orphan=False):
        """Commit these very bytes, with no conversion. None deletes a file."""
        parent = "" if orphan else self.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}")
        stream = [
            f"commit refs/heads/{branch}\ncommitter Ada <ada@example.com> 1700000000 +0000\n".encode(),
            _data(message.encode()),
            f"from {parent}\n".encode() if parent else b"",
            *(_entry(path, content) for path, content in files.items()),
        ]
        self.git("fast-import", "--quiet", "--force", stdin=b"".join(stream))
        return self.git("rev-parse", branch)

    def tree(self, commit="main"):
        return self.git("rev-parse", f"{commit}^{{tree}}")


class Upstream(BareRepository):
    def __init__(self, site, name="acme/shop"):
        super().__init__(site / name)
        self.repository = Repository(f"file://{site}", name)
        self.folder.mkdir(parents=True)
        self.git("init", "--bare", "--template=", "--initial-branch=main")


def _data(content):
    return b"data %d\n%b\n" % (len(content), content)


def _entry(path, content):
    quoted = b'"%b"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
    if content is None:
        return b"D %b\n" % quoted
    if isinstance(content, Submodule):
        return b"M 160000 %b %b\n" % (content.encode(), quoted)
    data = content if isinstance(content, bytes) else content.encode()
    return b"M %b inline %b\n%b" % (MODES.get(type(content), b"100644"), quoted, _data(data))
