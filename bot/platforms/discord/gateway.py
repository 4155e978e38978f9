"""The client and its connection to the gateway."""

import asyncio
import logging
import time
from contextlib import suppress

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from agents.seam import SetupError
from agents.web.tls import system_certificates
from bot.platforms.discord.api import TOKEN_FIX, Api
from bot.platforms.discord.parsers import guard_parsers
from bot.platforms.interface import TransientError

log = logging.getLogger(__name__)

QUIET_SECONDS = 60.0
SERVER_SECONDS = 0.5
"""How long to wait for one more server before the connection counts as open."""
RETRY_SECONDS = 1
SPARE_IDENTIFIES = 10
INTENT_FIX = "Turn on Message Content Intent under Bot > Privileged Gateway Intents in the Developer Portal."


def point_at(api_url: str | None, gateway_url: str | None) -> None:
    """discord.py keeps its addresses for the whole process."""
    if api_url:
        Route.BASE = api_url.rstrip("/")
    if gateway_url:
        DiscordWebSocket.DEFAULT_GATEWAY = URL(gateway_url)


def identify_pause(total: int, remaining: int, reset_seconds: float) -> float:
    """Discord resets the token of a bot that spends the day's identifies, so the last half is rationed."""
    return 0 if remaining > total / 2 else reset_seconds / max(remaining - SPARE_IDENTIFIES, 1)


class Client(discord.Client):
    def __init__(self) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        # Below this level the library logs what people wrote.
        logging.getLogger("discord").setLevel(logging.INFO)
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=True, reactions=True),
            allowed_mentions=discord.AllowedMentions.none(),
            heartbeat_timeout=QUIET_SECONDS,
            guild_ready_timeout=SERVER_SECONDS,
            max_ratelimit_timeout=30,
        )
        guard_parsers(self)
        self.api = Api(self)
        self._identify_at: float | None = None

    async def login(self, token: str) -> None:
        # A connector needs a running event loop, which the constructor may not have.
        self.http.connector = aiohttp.TCPConnector(limit=0, ssl=system_certificates())
        await super().login(token)

    async def keep_connected(self) -> None:
        await self._pace()
        while not self.is_closed():
            try:
                await self.connect()
            except discord.PrivilegedIntentsRequired:
                raise SetupError(f"Discord does not let the bot read messages. {INTENT_FIX}") from None
            except discord.ConnectionClosed as closed:
                fix = (
                    TOKEN_FIX if closed.code == 4004 else "Look the code up in Discord's list of close codes."
                )
                raise SetupError(f"Discord closed the gateway for good ({closed.code}). {fix}") from None
            except Exception:
                # When the very first attempt fails, discord.py tries to resume a socket that it never had.
                if self.ws:
                    log.exception("Discord's gateway sent something unreadable. Connecting again.")
                    self.dispatch("disconnect")
                    await self.ws.close()
                await asyncio.sleep(RETRY_SECONDS)

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        await super().before_identify_hook(shard_id, initial=initial)
        await self._pace()
        self._identify_at = None

    async def _pace(self) -> None:
        """Discord's own count is used, as it outlives a crash and covers all workers."""
        if self._identify_at is None:
            pause = 0.0
            with suppress(TransientError), self.api.optional("the count of identifies"):
                gateway = await self.api.call(self.http.request(Route("GET", "/gateway/bot")))
                if limit := gateway.get("session_start_limit"):
                    pause = identify_pause(limit["total"], limit["remaining"], limit["reset_after"] / 1000)
            if pause:
                log.warning("The bot has connected to Discord very often today. Waiting %.0f s.", pause)
            self._identify_at = time.monotonic() + pause
        await asyncio.sleep(max(self._identify_at - time.monotonic(), 0))
