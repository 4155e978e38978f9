"""A repository on GitHub, GitHub Enterprise Cloud or GitHub Enterprise Server."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import urlsplit

from agents.forges import shapes
from agents.forges.interface import Comment, CommitCheck, Forge, ForgeError, PullRequest, RepoInfo
from agents.forges.rest import RestApi
from agents.repos.config import Repository, parse_repository

RIGHTS = (
    "write access to Contents and Pull requests, and read access to Actions, Checks and Commit statuses "
    "(a classic token: the scope repo)"
)
PAGE = 100
MOST_DETAILED = 5
"""So many failed checks get their annotations and their log, which take a request each."""
LOG_BYTES = 200_000
LOG_CHARACTERS = 3_000
STATES: dict[str | None, Literal["passed", "pending"]] = {
    "success": "passed",
    "neutral": "passed",
    "skipped": "passed",
    "pending": "pending",
    None: "pending",
}
_LOG_NOISE = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*m")


def api_root(site: str) -> str:
    host = urlsplit(site).netloc.lower().removeprefix("www.")
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"{site}/api/v3"


class GitHub:
    def __init__(self, address: Repository, token: str) -> None:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._api = RestApi(api_root(address.site), address, headers, RIGHTS)
        self._url = address.url
        self.git_authorization = shapes.basic_authorization(token)

    def permalink(self, commit: str, path: str, first_line: int = 0, last_line: int = 0) -> str:
        return f"{self._url}/blob/{commit}/{shapes.file_address(path, first_line, last_line, 'plain=1')}"

    async def repository(self) -> RepoInfo:
        return await self._api.with_real_privacy(await self._described())

    async def _described(self) -> RepoInfo:
        data = await self._api.call("GET")
        return shapes.repo_info(data, private=data["private"] or data.get("visibility", "public") != "public")

    async def check_push(self) -> None:
        await self._api.check_push(await self._described(), self.git_authorization)

    async def find_pull_request(self, branch: str, base: str) -> PullRequest | None:
        # The filter takes the owner's present name.
        name = (await self._described()).name
        head = f"{name.partition('/')[0]}:{branch}"
        found = await self._api.call("GET", "/pulls", head=head, base=base, state="all")
        own = [
            each
            for each in found
            if each["head"]["ref"] == branch and (each["head"]["repo"] or {}).get("full_name") == name
        ]
        return shapes.pull_request(own[0]) if own else None

    async def pull_request(self, number: int) -> PullRequest:
        return shapes.pull_request(await self._api.call("GET", f"/pulls/{number}"))

    async def create_pull_request(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        fields = {"head": branch, "base": base, "title": title, "body": body}
        try:
            data = await self._api.call("POST", "/pulls", **fields, draft=True)
        except ForgeError as error:
            if error.status != 422 or "draft" not in error.reason.lower():
                raise
            data = await self._api.call("POST", "/pulls", **fields)
        return shapes.pull_request(data)

    async def set_body(self, number: int, body: str) -> None:
        await self._api.call("PATCH", f"/pulls/{number}", body=body)

    async def comments(self, number: int) -> Sequence[Comment]:
        general = await self._api.pages(f"/issues/{number}/comments", per_page=PAGE)
        reviews = await self._api.pages(f"/pulls/{number}/reviews", per_page=PAGE)
        on_lines = await self._api.pages(f"/pulls/{number}/comments", per_page=PAGE)
        found = [shapes.comment(each) for each in general]
        found += [shapes.comment(each) for each in reviews if each.get("submitted_at")]
        found += [shapes.comment(each, each.get("line") or each.get("original_line")) for each in on_lines]
        return shapes.in_order(found)

    async def checks(self, commit: str) -> Sequence[CommitCheck]:
        """Actions and apps report check runs, and older services report statuses. A token may read only one."""
        checks: list[CommitCheck] = []
        refusals = []
        for read in self._check_runs, self._statuses:
            try:
                checks += await read(commit)
            except ForgeError as error:
                if error.status != 403:
                    raise
                refusals.append(error)
        if refusals:
            checks.append(CommitCheck("Some checks cannot be read", "pending", "", str(refusals[0])))
        return checks

    async def _statuses(self, commit: str) -> list[CommitCheck]:
        return [
            CommitCheck(
                each["context"],
                STATES.get(each["state"], "failed"),
                each["target_url"] or "",
                each["description"] or "",
            )
            for each in await self._api.pages(f"/commits/{commit}/status", "statuses", per_page=PAGE)
        ]

    async def _check_runs(self, commit: str) -> list[CommitCheck]:
        checks, failures = [], 0
        for run in await self._api.pages(f"/commits/{commit}/check-runs", "check_runs", per_page=PAGE):
            output = "\n".join(filter(None, (run["output"][part] for part in ("title", "summary", "text"))))
            state: Literal["passed", "failed", "pending"] = STATES.get(run["conclusion"], "failed")
            check = CommitCheck(run["name"], state, run["html_url"] or "", output)
            if state == "failed" and (failures := failures + 1) <= MOST_DETAILED:
                check = replace(check, detail="\n".join([output, *await self._causes(run)]).strip())
            checks.append(check)
        return checks

    async def _causes(self, run: dict[str, Any]) -> list[str]:
        """Give a failed run's annotations and the end of its log, as far as the token may read them."""
        causes = []
        with suppress(ForgeError):
            if run["output"]["annotations_count"]:
                for each in await self._api.call("GET", f"/check-runs/{run['id']}/annotations"):
                    causes.append(f"{each['path']}:{each['start_line']}: {each['message'] or ''}")
            if (run["app"] or {}).get("slug") == "github-actions":
                log = _LOG_NOISE.sub("", await self._api.tail(f"/actions/jobs/{run['id']}/logs", LOG_BYTES))
                # What follows the last error is the job's clean-up.
                before, mark, after = log.rpartition("##[error]")
                causes.append((before + after.partition("\n")[0] if mark else log)[-LOG_CHARACTERS:])
        return causes


def connect(url: str, token: str) -> Forge:
    return GitHub(parse_repository(url), token)
