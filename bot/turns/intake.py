"""Decides, with no model, what a message is to the bot, and stores it."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from bot.database.interface import Database, Statement
from bot.platforms.interface import Message
from bot.store import inbox, threads
from bot.store.inbox import Entry, Inbox, Kind, author_of, key_of, message_key
from bot.store.threads import Thread, thread_key
from bot.turns.access import Access
from bot.turns.words import command_in, question_value, stop_value


@dataclass(frozen=True)
class Intake:
    database: Database
    access: Access
    wake: Callable[[str], None]
    """Takes the key of a thread that has new work."""
    _lately: deque[str] = field(default_factory=lambda: deque(maxlen=2000))
    """Slack sends each mention twice, and again if it is busy. Those that were just stored skip the database."""

    async def hear(self, message: Message) -> str | None:
        command = command_in(message.text) if not message.attachments and not message.soul else None
        if not message.text.strip() and not message.attachments and message.id == message.place.thread:
            message, command = replace(message, text="help"), ("help", "")
        word = command[0] if command else None
        kind: Kind = "command" if command else "request" if message.soul else "talk"
        for_bot = (message.mentions_bot or message.place.direct) and not message.from_bot
        if for_bot and not message.button and word not in ("stop", "mute"):
            if key_of(message) not in self._lately:
                await self.queue(message, kind)
                self._lately.append(key_of(message))
            return None

        thread, work = await Inbox(self.database).open_work(thread_key(message.place))
        if message.button:
            return await self._press(message, work)
        if not (thread or for_bot):
            return None
        if word == "stop" and not message.from_bot and await self._stop(message, work):
            return None
        if word == "mute" and not message.from_bot and not (await self.access.judge(message))[1]:
            await self.queue(message, kind, threads.muting(thread_key(message.place), message.sent_at))
        elif for_bot or (thread and _follows_up(message, thread, work)):
            await self.queue(message, kind)
        else:
            await self.database.run(inbox.storing(message, kind, "context"))
        return None

    async def deleted(self, platform: str, channel: str, message_id: str) -> None:
        key = message_key(platform, channel, message_id)
        if thread := await Inbox(self.database).withdraw(key):
            self.wake(thread)

    async def queue(self, message: Message, kind: Kind, *also: Statement) -> None:
        await self.database.run(threads.addressed(message), inbox.storing(message, kind, "pending"), *also)
        self.wake(thread_key(message.place))

    async def _stop(self, message: Message, work: Sequence[Entry]) -> bool:
        """Flag the author's unfinished messages; for an admin, any turn too. False if there is none."""
        if await Inbox(self.database).knows(key_of(message)):
            return True
        work = [e for e in work if e.kind != "command" and (e.state != "sending" or e.question)]
        work = [e for e in work if message.button or e.message.sent_at <= message.sent_at]
        own = [entry for entry in work if entry.author == author_of(message)]
        others = [entry for entry in work if entry.author != author_of(message) and entry.state != "pending"]
        if others and not own and (await self.access.judge(message))[0].admin:
            own = others
        if not own:
            return False
        await Inbox(self.database).stop([e.key for e in own], inbox.storing(message, "command", "done"))
        self.wake(thread_key(message.place))
        return True

    async def _press(self, message: Message, work: Sequence[Entry]) -> str | None:
        question, _, index = message.button.rpartition(":")
        for entry in work:
            if message.button == stop_value(entry.key):
                queued = [e for e in work if e.state == "pending" and e.author == entry.author]
                stopped = await self._stop(message, [entry, *queued])
                return None if stopped else "Only the person who asked, or an admin, can stop this."
            if (
                entry.question
                and entry.state != "running"
                and question == question_value(entry.key, entry.round)
            ):
                if entry.author != author_of(message):
                    return "Only the person who asked can answer this."
                # One id for all of a question's buttons, so that only the first press counts.
                choice = entry.question.options[int(index)]
                await self.queue(replace(message, id=question, text=choice, button=question), "press")
                return None
        return "That is already settled."


def _follows_up(message: Message, thread: Thread, work: Sequence[Entry]) -> bool:
    """The person last answered needs no mention, nor does one whose request is still open."""
    if message.from_bot or message.mentions_others or not thread.listens_at(message.sent_at):
        return False
    return author_of(message) in {thread.partner, *(entry.author for entry in work)}
