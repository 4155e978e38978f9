"""A throw-away Gitea on loopback. It takes about a CPU-second to start, and most of one for each push."""

import os
import pwd
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import pytest

from tests.rig.postgres import free_port

PASSWORD = "the-gitea-password"
SETTINGS = """
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = MEMORY
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[api]
MAX_RESPONSE_ITEMS = 3
[oauth2]
ENABLED = false
JWT_SIGNING_ALGORITHM = HS256
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[queue.push_update]
TYPE = immediate
[actions]
ENABLED = false
[i18n]
LANGS = en-US
NAMES = English
[log]
LEVEL = warn
"""
"""Pages are short, so that a few items are enough to need a second."""


def git(folder, *arguments):
    """Run git as Alice, with none of this machine's configuration."""
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=Alice", "-c", "user.email=alice@example.com"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout.strip()


class Clone:
    """Alice's clone of a repository, whose default branch is `main`."""

    def __init__(self, folder, remote):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main", "--template=")
        self.git("remote", "add", "origin", remote)

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def push(self, files, branch="main", message="Change some files"):
        """Commit on top of the branch, or of `main` if it is new, and give the commit. None deletes a file."""
        heads = self.branches()
        if start := heads.get(branch) or heads.get("main"):
            self.git("checkout", "--quiet", "--detach", start)
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        self.git("push", "--quiet", "origin", f"HEAD:refs/heads/{branch}")
        return self.git("rev-parse", "HEAD")

    def branches(self):
        """Fetch, and give each branch's commit. `origin/BRANCH` is then up to date."""
        self.git("fetch", "--quiet", "--prune", "--no-auto-maintenance", "origin")
        listed = self.git("for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", "refs/remotes/origin")
        return dict(line.split() for line in listed.splitlines() if not line.startswith("HEAD "))


class GiteaRepository(Clone):
    """One of Alice's repositories. `url` is what THREADCREW_REPOS takes, and `name` what `open_repo` takes."""

    def __init__(self, gitea, name):
        self._gitea, self.name, self.url = gitea, name, f"{gitea.origin}/{name}"
        super().__init__(gitea.clones / name, self.url.replace("://", f"://alice:{PASSWORD}@"))
        self.env = {
            "THREADCREW_REPOS": self.url,
            "THREADCREW_FORGE": "gitea",
            "THREADCREW_FORGE_TOKEN": gitea.token,
        }

    def api(self, method, path="", **body):
        """Call the API below this repository, as Alice."""
        return self._gitea.api(method, f"/repos/{self.name}{path}", **body)

    def rename(self, name):
        self.name = self.api("PATCH", name=name)["full_name"]

    def close(self, number):
        self.api("PATCH", f"/pulls/{number}", state="closed")

    def merge(self, number):
        """Mark it as ready, squash, and delete the branch. Gitea first has to find that it can be merged."""
        title = self.api("GET", f"/pulls/{number}")["title"]
        self.api("PATCH", f"/pulls/{number}", title=title.removeprefix("WIP: "))
        deadline = time.monotonic() + 60
        while not self.api("GET", f"/pulls/{number}")["mergeable"] and time.monotonic() < deadline:
            time.sleep(0.1)
        self.api("POST", f"/pulls/{number}/merge", Do="squash", delete_branch_after_merge=True)

    def comment(self, number, text):
        self.api("POST", f"/issues/{number}/comments", body=text)

    def review(self, number, text, event, *on_lines):
        """`event` is APPROVED, REQUEST_CHANGES, COMMENT or PENDING. A comment on a line is (path, line, text)."""
        comments = [{"path": path, "new_position": line, "body": words} for path, line, words in on_lines]
        self.api("POST", f"/pulls/{number}/reviews", body=text, event=event, comments=comments)

    def status(self, commit, name, state, description=""):
        self.api("POST", f"/statuses/{commit}", context=name, state=state, description=description)


class Gitea:
    """Alice owns the repositories. `token` is that of the account `crew`, which may push to them."""

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="threadcrew-gitea-"))
        self.clones, self._numbers, port = self._folder / "clones", count(1), free_port()
        self.origin = f"http://127.0.0.1:{port}"
        self._http = httpx.Client(base_url=self.origin, verify=False, trust_env=False, timeout=60)
        # Gitea refuses to run as root.
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        os.chown(self._folder, user.pw_uid, -1)
        settings = self._folder / "app.ini"
        settings.write_text(SETTINGS.format(user=user.pw_name, folder=self._folder, port=port))
        os.chown(settings, user.pw_uid, -1)
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                [shutil.which("gitea"), "--config", settings, "web"],
                # Each push starts the program three times more, and collecting garbage is a third of a start.
                env={"PATH": os.defpath, "HOME": str(self._folder), "USER": user.pw_name, "GOGC": "400"},
                user=user.pw_uid,
                cwd=self._folder,
                stdout=log,
                stderr=log,
            )
        self._wait()
        for name in "alice", "crew":
            account = {"user_name": name, "email": f"{name}@example.com"}
            self._http.post("/user/sign_up", data=account | {"password": PASSWORD, "retype": PASSWORD})
            self._http.cookies.clear()
        self.token = self.new_token("write:repository", "read:issue")
        self.read_only_token = self.new_token("read:repository")
        return self

    def __exit__(self, *_):
        self._http.close()
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _wait(self):
        while self._process.poll() is None:
            with suppress(httpx.ConnectError):
                return self._http.get("/api/v1/version")
            time.sleep(0.05)
        raise RuntimeError(f"Gitea did not start:\n{(self._folder / 'log').read_text()}")

    def api(self, method, path, user="alice", **body):
        reply = self._http.request(method, f"/api/v1{path}", json=body or None, auth=(user, PASSWORD))
        assert reply.is_success, f"{reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def new_token(self, *scopes):
        name = f"token-{next(self._numbers)}"
        return self.api("POST", "/users/crew/tokens", "crew", name=name, scopes=scopes)["sha1"]

    def repository(self, files, *, private=False, permission="write"):
        """Make a repository with one commit on `main`, or with none if there are no files."""
        made = self.api("POST", "/user/repos", name=f"shop-{next(self._numbers)}", private=private)
        repository = GiteaRepository(self, made["full_name"])
        repository.api("PUT", "/collaborators/crew", permission=permission)
        if files:
            repository.push(files, message="Start the project")
        return repository


@pytest.fixture(scope="session")
def gitea():
    if not shutil.which("gitea"):
        pytest.skip("Gitea is not installed")
    with Gitea() as server:
        yield server
