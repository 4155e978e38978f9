"""GitHub Enterprise Server on loopback: the REST API as GitHub's OpenAPI description has it, and real git.

async with FakeGitHub(tmp_path) as github:
    repo = github.repository({"app.py": "..."})  # like a repository of tests/rig/gitea.py

A reply has some of the fields of its schema, and no others.
"""

import asyncio
import base64
import os
import re
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web

from tests.fakes.server import LoopbackServer
from tests.rig.gitea import Clone, git

TOKEN, READ_ONLY_TOKEN = "ghp_thetokenthatmaywrite0123456789abcd", "github_pat_thetokenthatonlyreads0123"
MOST_PER_PAGE = 3
DOCUMENTATION = "https://docs.github.com/rest"
_API = re.compile(r"/api/v3/(?:repos/(?P<name>[^/]+/[^/]+)|repositories/(?P<id>\d+))(?P<path>/.*)?")
_GIT = re.compile(r"/(?P<name>[^/]+/[^/]+?)(?:\.git)?/(?P<path>info/refs|git-(?:upload|receive)-pack)")


def refusal(status, message, *errors, headers=None):
    body = {"message": message, "documentation_url": DOCUMENTATION}
    if errors:
        body["errors"] = [{"resource": "PullRequest", "code": "custom", "message": each} for each in errors]
    return web.json_response(body, status=status, headers=headers)


@dataclass
class Pull:
    number: int
    branch: str
    base: str
    title: str
    body: str | None
    draft: bool
    sha: str
    state: str = "open"
    merged_at: str | None = None
    comments: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    line_comments: list = field(default_factory=list)


class GitHubRepository(Clone):
    """What Alice does here takes no request."""

    def __init__(self, github, number, private):
        self.id, self.name, self.private = number, f"alice/shop-{number}", private
        self.names, self.url = [self.name], f"{github.origin}/{self.name}"
        self.bare, self._origin = github.folder / f"{number}.git", github.origin
        self.allows_drafts, self.archived = True, False
        self.pulls, self.statuses, self.check_runs, self._ids = [], {}, [], count(1)
        git(github.folder, "init", "--quiet", "--bare", "--initial-branch=main", "--template=", self.bare)
        super().__init__(github.folder / f"clone-{number}", str(self.bare))
        self.env = {"THREADCREW_REPOS": self.url, "THREADCREW_FORGE_TOKEN": TOKEN}

    def head(self, branch):
        loose = self.bare / "refs/heads" / branch
        return loose.read_text().strip() if loose.is_file() else None

    def refresh(self):
        """An open pull request follows its branch, and is closed when that is deleted."""
        for pull in (pull for pull in self.pulls if pull.state == "open"):
            pull.sha = self.head(pull.branch) or pull.sha
            pull.state = "open" if self.head(pull.branch) else "closed"
            ref = self.bare / f"refs/pull/{pull.number}/head"
            ref.parent.mkdir(parents=True, exist_ok=True)
            ref.write_text(f"{pull.sha}\n")

    def rename(self, name):
        self.name = f"alice/{name}"
        self.names.append(self.name)

    def close(self, number):
        self.refresh()
        self.pulls[number - 1].state = "closed"

    def merge(self, number):
        """Squash, and delete the branch."""
        self.close(number)
        pull = self.pulls[number - 1]
        self.git("checkout", "--quiet", "--detach", self.branches()[pull.base])
        self.git("merge", "--quiet", "--squash", pull.sha)
        self.git("commit", "--quiet", "--message", f"{pull.title} (#{number})")
        self.git("push", "--quiet", "origin", f"HEAD:refs/heads/{pull.base}", f":{pull.branch}")
        pull.merged_at = "2026-03-01T12:00:00Z"

    def _said(self, number, text, anchor, when="created_at"):
        serial = next(self._ids)
        return {
            "id": serial,
            "user": {"login": "alice", "id": 1, "type": "User"},
            "body": text,
            "html_url": f"{self.url}/pull/{number}#{anchor}{serial}",
            when: f"2026-03-01T10:{serial // 60:02}:{serial % 60:02}Z",
        }

    def comment(self, number, text):
        self.pulls[number - 1].comments.append(self._said(number, text, "issuecomment-"))

    def review(self, number, text, event, *on_lines):
        """`event` is APPROVED, REQUEST_CHANGES, COMMENT or PENDING. A comment on a line is (path, line, text)."""
        states = {"REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
        review = self._said(number, text, "pullrequestreview-", "submitted_at")
        self.pulls[number - 1].reviews.append(review | {"state": states.get(event, event)})
        if event == "PENDING":
            del self.pulls[number - 1].reviews[-1]["submitted_at"]
            return
        for path, line, words in on_lines:
            place = {"path": path, "line": line, "original_line": line}
            self.pulls[number - 1].line_comments.append(self._said(number, words, "discussion_r") | place)

    def status(self, commit, name, state, description=None):
        status = {"context": name, "state": state, "description": description, "target_url": None}
        self.statuses.setdefault(commit, {})[name] = status | {"id": next(self._ids)}

    def check_run(self, commit, name, conclusion, *, annotations=(), log=""):
        """A job of GitHub Actions. An annotation is (path, line, message)."""
        serial = next(self._ids)
        run = {
            "id": serial,
            "head_sha": commit,
            "name": name,
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "html_url": f"{self.url}/actions/runs/1/job/{serial}",
            "app": {"id": 15368, "slug": "github-actions"},
            "output": {"title": None, "summary": None, "text": None, "annotations_count": len(annotations)},
        }
        notes = [
            {
                "path": path,
                "start_line": line,
                "end_line": line,
                "annotation_level": "failure",
                "message": text,
            }
            for path, line, text in annotations
        ]
        self.check_runs.append((run, notes, log))

    def shown(self):
        return {
            "id": self.id,
            "full_name": self.name,
            "private": self.private,
            "visibility": "private" if self.private else "public",
            "default_branch": "main",
            "archived": self.archived,
            # These are the account's rights, whatever its token allows.
            "permissions": {"admin": False, "push": True, "pull": True},
        }

    def shown_pull(self, pull):
        return {
            "number": pull.number,
            "html_url": f"{self._origin}/{self.name}/pull/{pull.number}",
            "title": pull.title,
            "body": pull.body or None,
            "state": pull.state,
            "draft": pull.draft,
            "merged_at": pull.merged_at,
            "head": {"ref": pull.branch, "sha": pull.sha, "repo": self.shown()},
            "base": {"ref": pull.base, "sha": self.head(pull.base), "repo": self.shown()},
        }


class FakeGitHub(LoopbackServer):
    """`requests` holds each method and path. `fail` and `hold` disturb the next request that matches."""

    token, read_only_token = TOKEN, READ_ONLY_TOKEN

    def __init__(self, folder):
        self.folder = folder / "github"
        self.folder.mkdir()
        self.repositories, self.requests, self._disturbances = [], [], []

    def repository(self, files, *, private=False):
        repository = GitHubRepository(self, len(self.repositories) + 1, private)
        self.repositories.append(repository)
        if files:
            repository.push(files, message="Start the project")
        return repository

    def fail(self, pattern, reply, *, lands=False):
        """Give this reply to the next "METHOD /path" that matches. One that `lands` takes effect first."""

        async def give():
            return reply

        self._disturbances.append((pattern, lands, give))

    def hold(self, pattern):
        """Let the next request that matches take effect, and never answer it. The event tells that it has."""
        landed = asyncio.Event()

        async def hang():
            landed.set()
            await asyncio.Event().wait()

        self._disturbances.append((pattern, True, hang))
        return landed

    async def handle(self, request):
        self.requests.append(line := f"{request.method} {request.path}")
        for disturbance in self._disturbances:
            pattern, lands, give = disturbance
            if re.search(pattern, line):
                self._disturbances.remove(disturbance)
                if lands:
                    await self._answer(request)
                return await give()
        return await self._answer(request)

    async def _answer(self, request):
        if request.path.startswith("/logs/"):
            repository, index = map(int, request.path.split("/")[2:])
            return web.Response(text=self.repositories[repository - 1].check_runs[index][2])
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        token = base64.b64decode(token).decode().partition(":")[2] if scheme == "Basic" else token
        if token not in ("", TOKEN, READ_ONLY_TOKEN):
            return refusal(401, "Bad credentials")
        match = _API.fullmatch(request.path) or _GIT.fullmatch(request.path)
        repo = match and self._find(match)
        if match and match.re is _GIT and repo:
            return await self._git(request, repo, match["path"], token)
        if not repo or (repo.private and not token):
            return refusal(404, "Not Found")
        if match["name"] and match["name"].lower() != repo.name:
            moved = f"{self.origin}/api/v3/repositories/{repo.id}{match['path'] or ''}"
            moved += f"?{request.query_string}" if request.query else ""
            return refusal(301 if request.method == "GET" else 307, "Moved", headers={"Location": moved})
        if request.method != "GET" and token != TOKEN:
            return refusal(403, "Resource not accessible by personal access token")
        repo.refresh()
        return await self._api(request, repo, (match["path"] or "").split("/")[1:])

    def _find(self, match):
        name, number = (match["name"] or "").lower(), match.groupdict().get("id")
        return next(
            (repo for repo in self.repositories if name in repo.names or str(repo.id) == number), None
        )

    async def _api(self, request, repo, path):
        if path[:1] in (["pulls"], ["issues"]) and path[1:]:
            if not 0 < int(path[1]) <= len(repo.pulls):
                return refusal(404, "Not Found")
            pull = repo.pulls[int(path[1]) - 1]
        match [request.method, *path]:
            case ["GET"]:
                return web.json_response(repo.shown())
            case ["GET", "pulls"]:
                return self._page(request, [repo.shown_pull(each) for each in _filtered(repo, request.query)])
            case ["POST", "pulls"]:
                return _create(repo, await request.json())
            case ["GET", "pulls", _]:
                return web.json_response(repo.shown_pull(pull))
            case ["PATCH", "pulls", _]:
                pull.body = (await request.json())["body"]
                return web.json_response(repo.shown_pull(pull))
            case ["GET", "issues", _, "comments"]:
                return self._page(request, pull.comments)
            case ["GET", "pulls", _, "reviews"]:
                return self._page(request, pull.reviews)
            case ["GET", "pulls", _, "comments"]:
                return self._page(request, pull.line_comments)
            case ["GET", "commits", commit, "status"]:
                return self._page(request, list(repo.statuses.get(commit, {}).values()), "statuses")
            case ["GET", "commits", commit, "check-runs"]:
                runs = [run for run, _, _ in repo.check_runs if run["head_sha"] == commit]
                return self._page(request, runs, "check_runs")
            case ["GET", "check-runs", serial, "annotations"]:
                [notes] = [notes for run, notes, _ in repo.check_runs if run["id"] == int(serial)]
                return self._page(request, notes)
            case ["GET", "actions", "jobs", serial, "logs"]:
                index = [run["id"] for run, _, _ in repo.check_runs].index(int(serial))
                return web.Response(status=302, headers={"Location": f"{self.origin}/logs/{repo.id}/{index}"})
        return refusal(404, "Not Found")

    def _page(self, request, items, key=None):
        number = int(request.query.get("page", 1))
        size = min(int(request.query.get("per_page", 30)), MOST_PER_PAGE)
        page, headers = items[(number - 1) * size : number * size], {}
        if items[number * size :]:
            headers["Link"] = f'<{request.url.update_query(page=number + 1)}>; rel="next"'
        return web.json_response({"total_count": len(items), key: page} if key else page, headers=headers)

    async def _git(self, request, repo, path, token):
        pushes = "git-receive-pack" in (path, request.query.get("service"))
        if not token and (pushes or repo.private):
            return web.Response(status=401, headers={"WWW-Authenticate": 'Basic realm="GitHub"'})
        if pushes and (token != TOKEN or repo.archived):
            return web.Response(status=403, text="Write access to repository not granted.\n")
        service, advertises = request.query.get("service", path), path == "info/refs"
        protocol = request.headers.get("Git-Protocol", "")
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_PROTOCOL": protocol}
        process = await asyncio.create_subprocess_exec(
            *("git", "-c", "receive.autoGc=false", service.removeprefix("git-"), "--stateless-rpc"),
            *(["--advertise-refs"] if advertises else []),
            repo.bare,
            env=env,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        output, _ = await process.communicate(await request.content.read())
        if advertises and not output.startswith(b"000eversion 2"):
            opening = f"# service={service}\n"
            output = f"{len(opening) + 4:04x}{opening}0000".encode() + output
        repo.refresh()
        kind = "advertisement" if advertises else "result"
        return web.Response(body=output, content_type=f"application/x-{service}-{kind}")


def _filtered(repo, query):
    """A `head` with no owner filters nothing."""
    owner, colon, branch = query.get("head", "").partition(":")
    return [
        pull
        for pull in reversed(repo.pulls)
        if query.get("state", "open") in ("all", pull.state)
        and query.get("base", pull.base) == pull.base
        and (not colon or (owner, branch) == (repo.name.partition("/")[0], pull.branch))
    ]


def _create(repo, fields):
    branch, base = fields["head"], fields["base"]
    if not repo.head(branch) or not repo.head(base):
        return refusal(422, "Validation Failed")
    if any(pull.state == "open" and (pull.branch, pull.base) == (branch, base) for pull in repo.pulls):
        return refusal(422, "Validation Failed", f"A pull request already exists for alice:{branch}.")
    if fields.get("draft") and not repo.allows_drafts:
        return refusal(422, "Draft pull requests are not supported in this repository.")
    number, draft = len(repo.pulls) + 1, fields.get("draft", False)
    repo.pulls.append(
        Pull(number, branch, base, fields["title"], fields.get("body"), draft, repo.head(branch))
    )
    repo.refresh()
    return web.json_response(repo.shown_pull(repo.pulls[-1]), status=201)
