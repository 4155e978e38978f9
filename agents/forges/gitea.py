"""A repository on Gitea."""

from collections.abc import Sequence
from typing import Literal
from urllib.parse import quote

from agents.forges import shapes
from agents.forges.interface import Comment, CommitCheck, Forge, ForgeError, PullRequest, RepoInfo
from agents.forges.rest import RestApi
from agents.repos.config import Repository, parse_repository

RIGHTS = "the scopes write:repository and read:issue, and an account that may write to the repository"
DRAFT = "WIP: "
"""Gitea knows a draft by its title."""
PAGE = 50
STATES: dict[str, Literal["passed", "pending"]] = {
    "success": "passed",
    "skipped": "passed",
    "pending": "pending",
}


class Gitea:
    def __init__(self, address: Repository, token: str) -> None:
        headers = {"Authorization": f"token {token}"} if token else {}
        self._api = RestApi(f"{address.site}/api/v1", address, headers, RIGHTS)
        self._url = address.url
        self.git_authorization = shapes.basic_authorization(token)

    def permalink(self, commit: str, path: str, first_line: int = 0, last_line: int = 0) -> str:
        file = shapes.file_address(path, first_line, last_line, "display=source")
        return f"{self._url}/src/commit/{commit}/{file}"

    async def repository(self) -> RepoInfo:
        return await self._api.with_real_privacy(await self._described())

    async def _described(self) -> RepoInfo:
        data = await self._api.call("GET")
        hidden_owner = data["owner"].get("visibility", "public") != "public"
        return shapes.repo_info(data, private=data["private"] or data["internal"] or hidden_owner)

    async def check_push(self) -> None:
        await self._api.check_push(await self._described(), self.git_authorization)

    async def find_pull_request(self, branch: str, base: str) -> PullRequest | None:
        try:
            data = await self._api.call("GET", f"/pulls/{quote(base, safe='')}/{quote(branch)}")
        except ForgeError as error:
            if error.status == 404:
                return None
            raise
        return shapes.pull_request(data)

    async def pull_request(self, number: int) -> PullRequest:
        return shapes.pull_request(await self._api.call("GET", f"/pulls/{number}"))

    async def create_pull_request(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        data = await self._api.call("POST", "/pulls", head=branch, base=base, title=DRAFT + title, body=body)
        return shapes.pull_request(data)

    async def set_body(self, number: int, body: str) -> None:
        await self._api.call("PATCH", f"/pulls/{number}", body=body)

    async def comments(self, number: int) -> Sequence[Comment]:
        found = [shapes.comment(each) for each in await self._api.call("GET", f"/issues/{number}/comments")]
        for review in await self._api.pages(f"/pulls/{number}/reviews", limit=PAGE):
            if review["state"] in ("PENDING", "REQUEST_REVIEW"):
                continue
            found.append(shapes.comment(review))
            if review["comments_count"]:
                on_lines = await self._api.call("GET", f"/pulls/{number}/reviews/{review['id']}/comments")
                found += [
                    shapes.comment(each, each["position"] or each["original_position"]) for each in on_lines
                ]
        return shapes.in_order(found)

    async def checks(self, commit: str) -> Sequence[CommitCheck]:
        # The combined status counts only the page that it gives, so it cannot be read to its end.
        statuses = await self._api.pages(f"/commits/{commit}/statuses", limit=PAGE, sort="highestindex")
        latest = {each["context"]: each for each in sorted(statuses, key=lambda each: each["id"])}
        return [
            CommitCheck(name, STATES.get(each["status"], "failed"), each["target_url"], each["description"])
            for name, each in latest.items()
        ]


def connect(url: str, token: str) -> Forge:
    return Gitea(parse_repository(url), token)
