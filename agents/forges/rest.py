"""One repository's REST API: redirects, pages, rate limits, and errors that name their fix."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import httpx

from agents.forges.interface import ForgeError, RepoInfo
from agents.repos.config import Repository
from agents.web.tls import system_certificates

TIMEOUT = 30
PAUSES = (1, 3)
"""The seconds before each further try."""
LONGEST_WAIT = 60
"""A rate limit that ends later is reported."""
MOST_REDIRECTS = 3
MOST_PAGES = 20
REASON_CHARACTERS = 300


@dataclass(frozen=True)
class RestApi:
    """Paths are below the repository's, such as `/pulls`."""

    root: str
    address: Repository
    headers: dict[str, str] = field(repr=False)
    rights: str
    """What a token has to allow, in this forge's words."""

    async def call(self, method: str, path: str = "", **fields: object) -> Any:
        """The fields are the query of a GET, and the JSON body of any other request."""
        async with self._client() as client:
            return self._json(await self._send(client, method, path, fields))

    async def pages(self, path: str, key: str = "", **query: object) -> list[Any]:
        """Give the items of each page of a list. `key` names the list where the reply is an object."""
        items: list[Any] = []
        async with self._client() as client:
            for number in range(1, MOST_PAGES + 1):
                reply = await self._send(client, "GET", path, {**query, "page": number})
                page = (self._json(reply)[key] if key else self._json(reply)) or []
                items += page
                # Gitea counts some lists without linking their pages.
                has_more = "next" in reply.links or len(items) < int(reply.headers.get("x-total-count", 0))
                if not page or not has_more:
                    break
        return items

    async def tail(self, path: str, size: int) -> str:
        """Give the end of a text that may be long, and on another host. httpx sends that host no token."""
        end = b""
        async with (
            self._client() as client,
            client.stream("GET", self._url(path), follow_redirects=True) as reply,
        ):
            if not reply.is_success:
                await reply.aread()
                raise self._error(reply)
            async for piece in reply.aiter_bytes():
                end = (end + piece)[-size:]
        return end.decode(errors="replace")

    async def with_real_privacy(self, repository: RepoInfo) -> RepoInfo:
        """A company's forge often calls a repository public that only those who sign in can read."""
        if repository.private:
            return repository
        async with (
            self._client(signed_in=False) as client,
            client.stream("GET", self._git_url(repository, "git-upload-pack")) as reply,
        ):
            return replace(repository, private=not reply.is_success)

    async def check_push(self, repository: RepoInfo, git_authorization: str) -> None:
        """The API tells what the account may do. Only the first request of a push tells what the token may."""
        if not git_authorization:
            raise ForgeError("A pull request needs THREADCREW_FORGE_TOKEN, which is not set.", 401)
        url = self._git_url(repository, "git-receive-pack")
        headers = {"Authorization": git_authorization, "Accept": "*/*"}
        async with self._client() as client, client.stream("GET", url, headers=headers) as reply:
            if not repository.can_push or reply.status_code in (401, 403, 404):
                raise ForgeError(
                    f"THREADCREW_FORGE_TOKEN may not push to {repository.name}. It needs {self.rights}, "
                    "and the repository must not be archived.",
                    403,
                )

    @asynccontextmanager
    async def _client(self, *, signed_in: bool = True) -> AsyncIterator[httpx.AsyncClient]:
        headers = {"User-Agent": "threadcrew", **(self.headers if signed_in else {})}
        try:
            async with httpx.AsyncClient(
                headers=headers, timeout=TIMEOUT, verify=system_certificates()
            ) as client:
                yield client
        except httpx.HTTPError as error:
            cause = f"{type(error).__name__}: {error}".rstrip(": ")
            raise ForgeError(f"{self.address.site} did not answer ({cause}). Try again later.") from None

    def _url(self, path: str) -> str:
        return f"{self.root}/repos/{self.address.name}{path}"

    def _git_url(self, repository: RepoInfo, service: str) -> str:
        return f"{self.address.site}/{repository.name}.git/info/refs?service={service}"

    async def _send(
        self, client: httpx.AsyncClient, method: str, path: str, fields: dict[str, Any]
    ) -> httpx.Response:
        """A POST that may have arrived is not sent again."""
        for pause in (*PAUSES, None):
            may_repeat = method != "POST" and pause is not None
            try:
                reply = await self._follow(client, method, path, fields)
            except httpx.TransportError:
                if not may_repeat:
                    raise
                await asyncio.sleep(pause or 0)
                continue
            if reply.is_success:
                return reply
            wait = _rate_limit_seconds(reply)
            if wait is not None and wait <= LONGEST_WAIT and pause is not None:
                await asyncio.sleep(wait)
            elif reply.is_server_error and may_repeat:
                await asyncio.sleep(pause or 0)
            else:
                break
        raise self._error(reply)

    async def _follow(
        self, client: httpx.AsyncClient, method: str, path: str, fields: dict[str, Any]
    ) -> httpx.Response:
        """Follow a renamed repository on the same server. After a 301, httpx would make a GET of a POST."""
        query, body = (fields, None) if method == "GET" else ({}, fields)
        url = httpx.URL(self._url(path), params=query)
        for _ in range(MOST_REDIRECTS + 1):
            reply = await client.request(method, url, json=body)
            target = reply.next_request and reply.next_request.url
            if not target or (target.scheme, target.netloc) != (url.scheme, url.netloc):
                break
            url = target.copy_merge_params(query)
        return reply

    def _json(self, reply: httpx.Response) -> Any:
        try:
            return reply.json()
        except ValueError:
            text = f"{self.root} is not the API of such a forge. Check THREADCREW_FORGE and THREADCREW_REPOS."
            raise ForgeError(text, reply.status_code) from None

    def _error(self, reply: httpx.Response) -> ForgeError:
        status, reason, site = reply.status_code, _reason(reply), self.address.site
        if (wait := _rate_limit_seconds(reply)) is not None:
            minutes = int(wait // 60) + 1
            return ForgeError(f"{site} limits the token's requests. Try again in {minutes} min.", 429, reason)
        if reply.is_redirect:
            host = reply.next_request.url.host if reply.next_request else "another address"
            fix = f"It leads to {host}. Put the repository's present address in THREADCREW_REPOS."
        elif status == 401:
            fix = "THREADCREW_FORGE_TOKEN is missing, wrong or expired."
        elif status == 403:
            fix = f"THREADCREW_FORGE_TOKEN needs {self.rights}."
        elif status == 404:
            fix = "Check THREADCREW_REPOS and THREADCREW_FORGE, and that the token may see the repository."
        else:
            fix = "Try again later." if reply.is_server_error else ""
        text = f"{site} answered {status} for {self.address.name} ({reason}). {fix}"
        return ForgeError(text.strip(), status, reason)


def _rate_limit_seconds(reply: httpx.Response) -> float | None:
    """How long a rate limit lasts, or None if the reply is not about one."""
    if reply.status_code not in (403, 429):
        return None
    if (after := reply.headers.get("retry-after", "")).isdecimal():
        return int(after)
    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    # GitHub asks for a minute where it gives no time.
    return 60 if reply.status_code == 429 or "rate limit" in _reason(reply).lower() else None


def _reason(reply: httpx.Response) -> str:
    try:
        body = reply.json()
        errors = [
            each.get("message") if isinstance(each, dict) else each for each in body.get("errors") or ()
        ]
        reason = ": ".join(filter(None, [body.get("message"), *errors]))
    except (ValueError, AttributeError, TypeError):
        reason = ""
    return " ".join(reason.split())[:REASON_CHARACTERS] or reply.reason_phrase
