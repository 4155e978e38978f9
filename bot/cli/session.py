"""A conversation in the terminal. It uses the inbox and the outbox like any other, but no queue."""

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
from bot.platforms.interface import Attachment, Message, Place
from bot.platforms.terminal import Terminal
from bot.posting.delivery import Delivery
from bot.settings import Settings
from bot.store.erasing import downloads
from bot.store.inbox import Inbox
from bot.store.threads import thread_key
from bot.turns.intake import Intake
from bot.turns.words import command_in
from bot.wiring import Core, open_core


class Session:
    def __init__(self, core: Core, name: str) -> None:
        self._core = core
        self._place = Place("terminal", "local", "local", name, direct=True)
        self.key = thread_key(self._place)
        terminal = Terminal(downloads(core.settings.home, self.key))
        self._runner = core.runner(Delivery(core.database, terminal), terminal.showing, worker=self.key)
        self._intake = Intake(core.database, self._runner.access, wake=lambda _thread: None)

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
        watching = asyncio.create_task(self._core.gate.watch())
        try:
            await self._runner.serve(self.key)
        finally:
            watching.cancel()
            loop.remove_signal_handler(signal.SIGINT)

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
            while (text := input("\n› " * typed).strip()).casefold() not in ("exit", "quit"):  # noqa: ASYNC250
                if text:
                    await self.say(text, files)
                    files = ()


async def talk(settings: Settings, name: str, message: str | None, files: Sequence[Path]) -> bool:
    """False if a lone message ended in a failure."""
    async with open_core(settings) as core:
        session, inbox = Session(core, name), Inbox(core.database)
        try:
            lock = FileLock(settings.home / "chats" / session.key, blocking=False).acquire()
        except Timeout:
            raise SetupError(
                f"The thread {name!r} is open in another terminal. Give --thread another name."
            ) from None
        with lock:
            # Only a process that died leaves a turn of this thread running.
            await inbox.release(session.key, crashed=True)
            if command_in(message or "") != ("stop", ""):
                await session.finish()
            if message is None:
                await session.converse(files)
                return True
            await session.say(message, files)
            return await inbox.last_outcome(session.key) not in ("failed", "broke")
