"""Starts `threadcrew run`: the database, the platforms, and then the team, which takes longest."""

import asyncio
import gc
import resource
import signal
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from importlib import import_module

from filelock import FileLock, Timeout

from agents.seam import ChannelRules, SetupError
from bot.database.connect import open_database
from bot.engine.receiver import Receiver
from bot.index.scope import IndexScope
from bot.index.store import ChatIndex
from bot.platforms.interface import PermanentError, Platform
from bot.platforms.retry import retry_for
from bot.settings import Settings

SIGN_IN_SECONDS = 60
LISTEN_EARLY = ("slack",)
"""A team that cannot start means a crash loop, and Discord resets a token that opens 1,000 sessions in a day."""
HEAD_START_SECONDS = 0.3
"""How long the socket may have the processor to itself, before the team's imports compete for it."""


async def run_worker(
    settings: Settings, platforms: Sequence[Platform], channel_rules: Callable[[str], ChannelRules]
) -> None:
    """Events are stored and acknowledged while the team loads. Until it has, `channel_rules` stands in for it."""
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(settings, wait=True))
        if not settings.postgres_uri:
            try:
                stack.enter_context(FileLock(settings.home / "run.lock", timeout=2))
            except Timeout:
                other = f"Another `threadcrew run` is using the SQLite database in {settings.home}."
                raise SetupError(f"{other} Stop it, or set POSTGRES_URI to run several.") from None
        for platform in platforms:
            stack.push_async_callback(platform.close)
            try:
                await retry_for(platform.open, SIGN_IN_SECONDS)
            except PermanentError as error:
                raise SetupError(f"Cannot sign in to {platform.name}: {error}") from error
        stopping = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        _allow_many_sockets()

        index = ChatIndex(database, IndexScope.of(settings))
        receivers = [Receiver(settings, database, platform, index, channel_rules) for platform in platforms]
        for receiver in receivers:
            stack.callback(receiver.stop)
            if receiver.platform.name in LISTEN_EARLY:
                receiver.listen()
                await receiver.catch_up.wait_for_socket(HEAD_START_SECONDS)

        # On a thread, so that the seconds which these imports take hold up no acknowledgement.
        await asyncio.to_thread(import_module, "bot.engine.worker")
        from bot.engine.wiring import open_core_on
        from bot.engine.worker import Worker

        core = await stack.enter_async_context(open_core_on(database, index, settings, wait=True))
        # What start-up made lives for good, so the collector need not walk it. A turn makes thousands
        # of short-lived objects, so the collector need not look after every 700 either.
        gc.freeze()
        gc.set_threshold(20_000)
        await Worker(core, receivers).work(stopping)


def _allow_many_sockets() -> None:
    """Each model call in flight holds a socket, and many systems start a process with 1,024."""
    with suppress(ValueError, OSError):
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536) if most > 0 else 10240, most))
