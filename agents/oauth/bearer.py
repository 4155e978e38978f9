"""Puts the stored grant's token on each request to an MCP server."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from typing import NoReturn

import httpx

from agents.oauth.refresh import Lapsed, Refresher
from agents.oauth.vault import Vault, WrongKey
from agents.seam import SetupError


class SignInNeeded(SetupError):
    """The operator has to run `threadcrew connect`. The text says why."""


class BearerAuth(httpx.Auth):
    def __init__(
        self, vault: Vault, url: str, on_lapse: Callable[[SignInNeeded], None], *, has_own_key: bool
    ) -> None:
        """The SDK's transports swallow some exceptions, so `on_lapse` is told before one is raised.

        With `has_own_key`, a header holds a secret, and a bare 401 is more likely about that.
        """
        self._vault, self._url, self._on_lapse = vault, url, on_lapse
        self._refresher = Refresher(vault, url)
        self._version: str | None = None
        self._has_own_key = has_own_key

    async def async_auth_flow(self, request: httpx.Request) -> AsyncGenerator[httpx.Request, httpx.Response]:
        token = await self._authorise(request)
        response = yield request
        if token and response.status_code == 401:
            token = await self._authorise(request, rejected=token)
            response = yield request
        challenge = response.headers.get("WWW-Authenticate", "").lower()
        if response.status_code == 401 and token:
            await self._give_up("it no longer accepts its sign-in")
        if response.status_code == 401 and ("resource_metadata" in challenge or not self._has_own_key):
            await self._give_up("nobody has signed in to it")

    async def until_signed_in_again(self, poll_seconds: float) -> None:
        while await self._vault.version(self._url) == self._version:
            await asyncio.sleep(poll_seconds)

    async def close(self) -> None:
        await self._refresher.close()

    async def _authorise(self, request: httpx.Request, rejected: str | None = None) -> str | None:
        try:
            token = await self._refresher.token(rejected)
        except Lapsed as error:
            await self._give_up(str(error))
        except WrongKey as error:
            await self._give_up(str(error))
        if token:
            request.headers["Authorization"] = f"Bearer {token}"
        return token

    async def _give_up(self, reason: str) -> NoReturn:
        self._version = await self._vault.version(self._url)
        error = SignInNeeded(reason)
        self._on_lapse(error)
        raise error
