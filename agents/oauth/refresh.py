"""Gives a server's access token, and refreshes it one worker at a time.

A server that rotates refresh tokens revokes the grant when it sees one twice. So a worker first claims the
stored grant, by a compare-and-swap, for longer than its request may take. The claim of a dead worker runs out.
"""

import asyncio
import logging
import time

from agents.oauth.grant import Grant
from agents.oauth.token_endpoint import REQUEST_SECONDS, Refused, Unavailable, request_tokens
from agents.oauth.vault import Stored, Vault
from agents.seam import SetupError

log = logging.getLogger(__name__)

CLAIM_SECONDS = REQUEST_SECONDS + 20
SPARE_SECONDS = 10
"""The end of a claim is kept for storing the new tokens, and for clocks that differ."""
POLL_SECONDS = 0.1


class Lapsed(SetupError):
    """Only a new sign-in helps."""

    def __init__(self) -> None:
        super().__init__("its sign-in has lapsed")


class Refresher:
    def __init__(self, vault: Vault, url: str) -> None:
        self._vault, self._url = vault, url
        self._refreshes: set[asyncio.Task[str | None]] = set()

    async def token(self, rejected: str | None = None) -> str | None:
        """Give a token other than the `rejected` one, or None if nobody has signed in.

        Raises `Lapsed`, `Unavailable` or `WrongKey`.
        """
        while stored := await self._vault.read(self._url):
            grant, now = stored.grant, time.time()
            if grant.lapsed:
                raise Lapsed
            usable = grant.access_token != rejected and not grant.has_expired(now)
            if usable and not (grant.is_due(now) and grant.refresh_token):
                return grant.access_token
            if not grant.refresh_token:
                raise Lapsed
            if grant.claimed_until > now:
                if usable:
                    return grant.access_token
                await asyncio.sleep(POLL_SECONDS)
                continue
            try:
                if token := await self._refresh_to_the_end(stored):
                    return token
            except Unavailable:
                if usable:
                    return grant.access_token
                raise
        return None

    async def close(self) -> None:
        """Let a refresh finish, since its reply holds the only copy of the next refresh token."""
        if self._refreshes:
            await asyncio.wait(self._refreshes, timeout=REQUEST_SECONDS)

    async def _refresh_to_the_end(self, stored: Stored) -> str | None:
        task = asyncio.create_task(self._refresh(stored))
        self._refreshes.add(task)
        task.add_done_callback(self._refreshes.discard)
        return await asyncio.shield(task)

    async def _refresh(self, stored: Stored) -> str | None:
        """Give the new token, or None if another worker was first or the server refused."""
        grant, until = stored.grant, time.time() + CLAIM_SECONDS
        claimed = grant.model_copy(update={"claimed_until": until})
        if not await self._vault.replace(self._url, stored, claimed):
            return None
        released = grant.model_copy(update={"claimed_until": 0})
        try:
            renewed = await _exchange(grant, until)
        except Refused as refusal:
            log.warning("A sign-in to an MCP server has lapsed: %s", refusal)
            await self._settle(claimed, released.model_copy(update={"lapsed": True}))
            return None
        except Unavailable:
            await self._settle(claimed, released)
            raise
        await self._settle(claimed, renewed, even_if_late=True)
        return renewed.access_token

    async def _settle(self, claimed: Grant, outcome: Grant, *, even_if_late: bool = False) -> None:
        """End a claim. New tokens are worth storing after it has run out, but never over a new sign-in."""
        while stored := await self._vault.read(self._url):
            ours = (
                stored.grant.refresh_token == claimed.refresh_token
                if even_if_late
                else stored.grant == claimed
            )
            if not ours or await self._vault.replace(self._url, stored, outcome):
                return


async def _exchange(grant: Grant, claimed_until: float) -> Grant:
    # A slow database may have used up the claim, and another worker may hold the next.
    if claimed_until - time.time() < REQUEST_SECONDS + SPARE_SECONDS:
        raise Unavailable("the database was too slow for its sign-in to be refreshed")
    try:
        async with asyncio.timeout(REQUEST_SECONDS):
            form = {"grant_type": "refresh_token", "refresh_token": grant.refresh_token}
            return await request_tokens(grant, form)
    except TimeoutError:
        raise Unavailable("its authorisation server gave no answer in time") from None
