"""Keeping a Socket Mode connection open."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from bot.platforms.interface import TransientError
from bot.platforms.slack.api import Api, sdk_logger

log = logging.getLogger(__name__)

PING_SECONDS = 10.0
CONNECT_SECONDS = 20
LONGEST_PAUSE = 30


class Connection:
    """The SDK would retry a refused token or a spent socket address for ever, so reopening is done here."""

    def __init__(self, app_token: str) -> None:
        self._app_token = app_token
        self.up = False

    async def keep(self, api: Api, app: AsyncApp, opened: Callable[[], None]) -> None:
        pause = 0.0
        while True:
            began, asked = time.monotonic(), None
            try:
                await self._hold(api, app, opened)
                log.info("Slack's socket closed or went quiet")
            except TransientError as fault:
                asked = fault.retry_after
                log.warning("Slack's socket did not open: %s", fault)
            except TimeoutError:
                log.warning("Slack's socket did not open in time")
            lasted = time.monotonic() - began > 2 * LONGEST_PAUSE
            pause = 0 if lasted else min(2 * pause + 0.2, LONGEST_PAUSE)
            await asyncio.sleep(asked or pause)

    async def _hold(self, api: Api, app: AsyncApp, opened: Callable[[], None]) -> None:
        url = await api.socket_url(self._app_token)
        handler = AsyncSocketModeHandler(
            app, self._app_token, sdk_logger(), api.web, ping_interval=PING_SECONDS
        )
        client = handler.client
        client.wss_uri = url
        client.default_auto_reconnect_enabled = False
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await client.connect()  # type: ignore[no-untyped-call]
            session = None
            while await client.is_connected():
                # The SDK moves to a new session by itself when Slack asks for that.
                if session is not client.current_session:
                    session, self.up = client.current_session, True
                    opened()
                await asyncio.sleep(0.25)
        finally:
            self.up = False
            # A quiet socket never answers the closing handshake. The second call frees the rest.
            for _ in range(2):
                with suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await client.close()  # type: ignore[no-untyped-call]
