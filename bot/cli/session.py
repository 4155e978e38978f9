"""A conversation in the terminal. It is stored and run like any other, but needs no queue."""

import asyncio
import signal
import sys
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import click
from filelock import FileLock, Timeout

from agents.seam import SetupError
from bot.cli.terminal import Terminal
from bot.engine.intake import Intake
from bot.engine.queue import POLL_SECONDS
from bot.engine.wiring import Core, open_core
from bot.platforms.interface import Attachment, Message, Place
from bot.posting.delivery import Delivery
from bot.settings import Settings
from bot.store import turns
from bot.store.claim import ClaimLost, ThreadClaim
from bot.store.eraser import downloads
from bot.store.threads import thread_key
from bot.store.turns import TurnState
from bot.turns.exit import RETRYABLE
from bot.turns.words import command_in


class Session:
    """The thread's key also names its worker, since a lock lets only one terminal have it open."""

    def __init__(self, core: Core, name: str) -> None:
        self._database = core.database
        self._place = Place("terminal", "local", "local", name, direct=True)
        self.key = thread_key(self._place)
        self._claim = ThreadClaim(core.database, self.key, worker=self.key)
        terminal = Terminal(downloads(core.settings.home, self.key))
        self._runner = core.runner(Delivery(terminal, core.redact), terminal, unattended=False)
        self._intake = Intake(core.database, self._runner.access, wake=lambda _thread: self._claim.news.set())

    async def _hear(self, text: str, files: Sequence[Path] = ()) -> None:
        attached = tuple(Attachment(path.name, path.stat().st_size, str(path.resolve())) for path in files)
        await self._intake.hear(
            Message(uuid.uuid4().hex, self._place, "you", text, time.time(), attachments=attached)
        )

    async def finish(self) -> None:
        """Do what the thread has in hand. Ctrl-C says "stop"."""
        loop, interrupts = asyncio.get_running_loop(), list[asyncio.Task[None]]()
        loop.add_signal_handler(
            signal.SIGINT, lambda: interrupts.append(loop.create_task(self._hear("stop")))
        )
        watching = asyncio.create_task(self._watch())
        try:
            with suppress(ClaimLost):
                await self._serve()
        finally:
            watching.cancel()
            loop.remove_signal_handler(signal.SIGINT)

    async def _serve(self) -> None:
        claim = self._claim
        while await claim.take():
            due = await self._runner.serve(claim)
            if any(turn.state is TurnState.DELAYED for turn in claim.state.turns):
                await asyncio.sleep(POLL_SECONDS)
            elif await claim.release(due.at, due.person):
                return

    async def _watch(self) -> None:
        """`threadcrew forget` stops a turn from another process."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._claim.news.set()

    async def failed(self) -> bool:
        sql = "SELECT ending FROM crew_turns WHERE thread = ? AND finished_at > 0 ORDER BY finished_at DESC LIMIT 1"
        return any(row["ending"] in RETRYABLE for row in await self._database.rows(sql, self.key))

    async def say(self, text: str, files: Sequence[Path]) -> None:
        await self._hear(text, files)
        await self.finish()

    async def converse(self, files: Sequence[Path]) -> None:
        if typed := sys.stdin.isatty():
            import_module("readline")
            click.secho(
                'Ask the team anything. "help" lists who is here; Ctrl-C stops a turn; Ctrl-D leaves.',
                dim=True,
                err=True,
            )
        with suppress(EOFError, KeyboardInterrupt):
            # Nothing else has to run while the person types, so the loop may wait here.
            while (text := input("\n› " if typed else "").strip()).casefold() not in ("exit", "quit"):  # noqa: ASYNC250
                if text:
                    await self.say(text, files)
                    files = ()


async def talk(settings: Settings, name: str, message: str | None, files: Sequence[Path]) -> bool:
    """False if a lone message ended in a failure."""
    async with open_core(settings) as core:
        session = Session(core, name)
        try:
            lock = FileLock(settings.home / "chats" / session.key, blocking=False).acquire()
        except Timeout:
            raise SetupError(
                f"The thread {name!r} is open in another terminal. Give --thread another name."
            ) from None
        with lock:
            # Only a process that died leaves a turn of this thread running.
            await core.database.run(*turns.count_crash(session.key))
            if command_in(message or "") != ("stop", ""):
                await session.finish()
            if message is None:
                await session.converse(files)
                return True
            await session.say(message, files)
            return not await session.failed()
