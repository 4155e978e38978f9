"""A thread as one turn sees it: what went before, the request, and what its author adds meanwhile."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from agents.redaction import Redactor
from agents.seam import ChatLine
from bot.database.interface import Database, Statement
from bot.platforms.interface import Message, PermanentError, Surface
from bot.platforms.retrying import retry_for
from bot.store import inbox, lines
from bot.store.files import StoredFiles
from bot.store.inbox import Entry
from bot.store.lines import Line
from bot.store.threads import Thread
from bot.turns.attachments import receive
from bot.turns.words import command_in

log = logging.getLogger(__name__)

CONTEXT_MESSAGES = 100
"""Of what others said since the last turn, this much is read: the first message and the latest."""
LOOKUP_SECONDS = 60


@dataclass
class StoredConversation:
    database: Database
    surface: Surface
    redact: Redactor
    file_mb: int
    thread: Thread
    turn: Entry

    _earlier: list[ChatLine] = field(default_factory=list)
    _own: list[Line] = field(default_factory=list)
    _claiming: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def open(self, *also: Statement) -> ChatLine:
        """Read the thread, and give the turn's request. `also` is stored first."""
        key, conversation = self.turn.key, self.thread.conversation
        *_, summary, rows, context = await self.database.run(
            *also,
            *await self._unheard(),
            *lines.reading(conversation, key),
            inbox.with_state(self.thread.key, "context"),
        )
        known = [*map(Line.of, rows)]
        if not any(line.said.id == key for line in known):
            others = [*map(Entry.of, context)]
            read = others[:1] + others[1:][1 - CONTEXT_MESSAGES :]
            new = [*[await self.line(entry, "") for entry in read], await self.line(self.turn, key)]
            await self.database.run(
                *(lines.adding(conversation, line) for line in new),
                *(inbox.moving(e.key, "read") for e in others),
            )
            known += new
        self._own = [line for line in known if line.turn == key]
        self._earlier = [ChatLine("summary", "summary", "", row["text"]) for row in summary]
        self._earlier += [line.said for line in known if line.turn != key]
        return self._own[0].said

    async def _unheard(self) -> list[Statement]:
        """A mention inside a thread may follow talk that the bot was never sent, or did not keep."""
        message, place = self.turn.message, self.thread.place
        inside = place.thread and message.id != place.thread
        if (
            self.turn.state != "pending"
            or not inside
            or (self.thread.read_until and not message.mentions_bot)
        ):
            return []
        try:
            said = await retry_for(
                lambda: self.surface.history(place, message, self.thread.read_until), LOOKUP_SECONDS
            )
        except PermanentError as fault:
            log.warning("the thread's earlier messages could not be read: %s", fault)
            return []
        return [inbox.storing(earlier, "talk", "context") for earlier in said]

    async def line(self, entry: Entry, turn: str) -> Line:
        """A message as a model reads it. Its files go into the workspace."""
        message = entry.message
        files = StoredFiles(self.database, self.thread.conversation)
        received = await receive(message.attachments, self.surface, files, self.file_mb)
        parts = [message.text or "(no text)"]
        parts += [f"[in reply to {message.quoted}]"] * bool(message.quoted)
        parts += [f"[attached: /workspace/{path}]" for path in received.paths]
        parts += [f"[{refusal}]" for refusal in received.refusals]
        # A message that was read as context can still become a request, when an edit adds a mention.
        line_id = entry.key if turn else f"context-{entry.key}"
        text, name = self.redact("\n".join(parts)), await self._name(message)
        return Line(
            ChatLine(line_id, "person", name, text, tuple(received.images)),
            turn,
            "\n\n".join(received.refusals),
        )

    async def _name(self, message: Message) -> str:
        if message.place.platform == "terminal":
            return ""
        if message.from_bot:
            return f"{message.author_name or message.author} (a bot)"
        try:
            profile = await retry_for(
                lambda: self.surface.profile(message.place, message.author), LOOKUP_SECONDS
            )
        except PermanentError:
            return message.author_name or message.author
        return profile.name or message.author_name or message.author

    async def history(self) -> Sequence[ChatLine]:
        return self._earlier

    async def condense(self, through: str, summary: str) -> None:
        await self.database.run(lines.summarising(self.thread.conversation, through, summary))
        cut = [line.id for line in self._earlier].index(through) + 1
        self._earlier = [ChatLine("summary", "summary", "", summary), *self._earlier[cut:]]

    async def steering(self) -> Sequence[ChatLine]:
        async with self._claiming:
            if self.turn.kind != "schedule":
                await self._claim()
        return [line.said for line in self._own[1:] if line.said.role == "person" and not is_reply(line)]

    async def _claim(self) -> None:
        [rows] = await self.database.run(inbox.with_state(self.thread.key, "pending"))
        for entry in map(Entry.of, rows):
            if entry.kind == "command" and command_in(entry.message.text) == ("new", ""):
                return
            if entry.author != self.turn.author or entry.kind != "talk" or entry.stopped:
                continue
            line = await self.line(entry, self.turn.key)
            joining = inbox.moving(entry.key, "joined", self.turn.key)
            await self.database.run(lines.adding(self.thread.conversation, line), joining)
            self._own.append(line)

    def refusals(self) -> list[str]:
        """The files that were not read since the turn last spoke."""
        spoke = max((n for n, line in enumerate(self._own) if line.said.role == "team"), default=-1)
        return [line.refusal for line in self._own[spoke + 1 :] if line.refusal]


REPLY = "reply-"
"""Starts the id of a line that answers the turn's question. The team gets it as that, not as steering."""


def is_reply(line: Line) -> bool:
    return line.said.id.startswith(REPLY)
