"""Calls through discord.py, with every fault as `TransientError` or `PermanentError`."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

import aiohttp
import discord

from agents.seam import SetupError
from bot.platforms.interface import RateLimited, TransientError
from bot.platforms.refusals import OptionalCalls, Refusal

T = TypeVar("T")

CALL_SECONDS = 120
TOKEN_FIX = "Set DISCORD_BOT_TOKEN to the token from Bot > Reset Token in the Developer Portal."
PERMISSION_FIX = "Give the bot's role the permissions that `threadcrew doctor` lists, in this channel too."

UNKNOWN_CHANNEL = 10003
UNKNOWN_SERVER = 10004
UNKNOWN_MEMBER = 10007
UNKNOWN_MESSAGE = 10008
UNKNOWN_USER = 10013
MISSING_ACCESS = 50001
THREAD_ARCHIVED = 50083
THREAD_EXISTS = 160004
FIXES = {
    UNKNOWN_CHANNEL: "The channel or thread is gone.",
    40005: "The file is larger than this server allows.",
    MISSING_ACCESS: PERMISSION_FIX,
    50007: "This person takes no DMs from the bot.",
    50013: PERMISSION_FIX,
    160005: "The thread is locked.",
}


class Refused(Refusal):
    def __init__(self, error: discord.HTTPException) -> None:
        fix = TOKEN_FIX if error.status == 401 else FIXES.get(error.code, "")
        reason = error.text.partition("\n")[0][:100] or f"HTTP {error.status}"
        super().__init__(f"Discord refused a call ({reason}). {fix}".strip())
        self.status = error.status
        self.code = error.code


class Api:
    def __init__(self, client: discord.Client) -> None:
        self.client = client
        self.optional = OptionalCalls()

    def channel(self, id: int | str) -> discord.PartialMessageable:
        return self.client.get_partial_messageable(int(id))

    async def call(self, request: Awaitable[T]) -> T:
        """discord.py waits out short rate limits and repeats some 5xx. A post's nonce makes that safe."""
        try:
            async with asyncio.timeout(CALL_SECONDS):
                return await self._cancellable(request)
        except discord.RateLimited as limit:
            raise RateLimited("Discord's rate limit was reached", limit.retry_after) from None
        except discord.HTTPException as error:
            if error.status != 429 and error.status < 500:
                raise Refused(error) from None
            wait = error.response.headers.get("Retry-After", "")
            seconds = float(wait) if wait.isdecimal() else None
            raise TransientError(f"Discord put off a call (HTTP {error.status})", seconds) from None
        except (aiohttp.ClientError, OSError) as error:
            raise TransientError(f"Discord did not answer ({type(error).__name__})") from None

    async def _cancellable(self, request: Awaitable[T]) -> T:
        try:
            return await request
        except asyncio.CancelledError:
            # Cancelled while it waits out a global rate limit, discord.py would block all calls for good.
            if gate := self.client.http._global_over:
                gate.set()
            raise

    async def sign_in(self, token: str) -> None:
        try:
            await self.call(self.client.login(token))
        except discord.LoginFailure:
            raise SetupError(f"Discord refused DISCORD_BOT_TOKEN. {TOKEN_FIX}") from None
        except Refused as refusal:
            raise SetupError(
                f"{refusal} Check DISCORD_BOT_TOKEN, and DISCORD_API_URL if it is set."
            ) from None
