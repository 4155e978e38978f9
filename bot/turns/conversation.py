"""A thread as one turn sees it: what went before, the request, and what its author adds meanwhile."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from agents.redaction import Redactor
from agents.seam import ChatLine
from bot.database.interface import Statement
from bot.platforms.interface import Message, PermanentError, Surface
from bot.platforms.retry import retry_for
from bot.store import lines, messages
from bot.store.chat_copies import NEARBY_LINE, ORIGINS
from bot.store.claim import ThreadClaim
from bot.store.files import StoredFiles
from bot.store.lines import EDIT_LINE, Line
from bot.store.messages import Event, EventKind, MessageState, author_of
from bot.store.turns import TurnRecord
from bot.turns.attachments import receive
from bot.turns.nearby import NearbyMessages

log = logging.getLogger(__name__)

CONTEXT_MESSAGES = 100
"""Of what others said since the last turn, this much is read: the first message and the latest."""
CONTEXT_FILE_CHARACTERS = 64_000
"""How much of the text files in those messages goes into the prompt. The others are named."""
LOOKUP_SECONDS = 60
FILES_IN_A_SUMMARY = 20
EDITED = "[I edited my message. Go by this version, in place of the earlier one.]"
RESTART_LINE = "restart"
"""The id of the line that says why the runtime started a conversation afresh."""


@dataclass(frozen=True)
class MessageReader:
    surface: Surface
    redact: Redactor
    file_mb: int
    nearby: NearbyMessages | None = None

    async def read(
        self,
        claim: ThreadClaim,
        conversation: str,
        line_id: str,
        message: Message,
        turn: str = "",
        *,
        file_texts: bool = True,
    ) -> Line:
        """Return a message as a model reads it. Its files go into the workspace."""
        if message.own:
            return Line(line_id, "team", self.redact(message.text), turn)
        files = StoredFiles(claim, conversation)
        received = await receive(message.attachments, self.surface, files, self.file_mb)
        parts = [message.text or "(no text)"]
        if message.quoted:
            parts.append(f"[quoted: {message.quoted}]")
        for path in received.paths:
            parts.append(f"[attached: /workspace/{path}]")
            if file_texts and path in received.texts:
                parts += [received.texts[path], f"[end of /workspace/{path}]"]
        parts += [f"[{refusal}]" for refusal in received.refusals]
        return Line(
            line_id,
            "person",
            self.redact("\n".join(parts)),
            turn,
            name=await self._name(message),
            author=author_of(message),
            own_text=self.redact(message.text) if len(parts) > 1 else None,
            images=tuple(received.images),
            files=tuple(received.paths),
            refusal="\n\n".join(received.refusals),
        )

    async def read_context(
        self, claim: ThreadClaim, conversation: str, asides: Sequence[Event]
    ) -> list[Line]:
        """Return the lines of what was said in the thread, but not to the bot."""
        chosen = list(asides)
        del chosen[1 : 1 - CONTEXT_MESSAGES]
        read, room = [], CONTEXT_FILE_CHARACTERS
        for aside in chosen:
            # The id is not the message's key, since an edit that adds a mention can still make it a request.
            line_id = f"context-{aside.key}"
            read.append(await self.read(claim, conversation, line_id, aside.message, file_texts=room > 0))
            room -= len(read[-1].text) - len(aside.message.text)
        return read

    async def _name(self, message: Message) -> str:
        given = message.author_name or message.author
        if message.place.platform == "terminal":
            return ""
        if message.from_bot:
            return f"{given} (a bot)"
        try:
            profile = await retry_for(
                lambda: self.surface.profile(message.place, message.author), LOOKUP_SECONDS
            )
        except PermanentError:
            return given
        return profile.name or given

    async def earlier_messages(self, before: Message, since: float) -> Sequence[Message]:
        try:
            return await retry_for(lambda: self.surface.history(before.place, before, since), LOOKUP_SECONDS)
        except PermanentError as error:
            log.warning("the thread's earlier messages could not be read: %s", error)
            return []


@dataclass
class StoredConversation:
    claim: ThreadClaim
    reader: MessageReader
    catch_up: Callable[[ThreadClaim], Awaitable[None]]
    """Decides the events that have arrived."""
    turn: TurnRecord
    name: str
    """LangGraph's `thread_id`."""

    since_question: list[ChatLine] = field(default_factory=list)
    _earlier: list[Line] = field(default_factory=list)
    _own: list[Line] = field(default_factory=list)

    async def open(self) -> ChatLine:
        """Read the thread, and return the turn's request."""
        key = self.turn.key
        select_context = messages.select(self.claim.key, MessageState.CONTEXT)
        summaries, rows, context = await self.claim.run(*lines.select(self.name, key), select_context)
        known = [Line.from_row(row) for row in rows]
        if not any(line.id == key for line in known):
            if unheard := await self._unheard():
                *_, context = await self.claim.run(*unheard, select_context)
            asides = [Event.from_row(row) for row in context]
            new = await self._nearby(known) + await self.reader.read_context(self.claim, self.name, asides)
            new.append(await self.reader.read(self.claim, self.name, key, self.turn.message, key))
            await self.claim.run(
                *(lines.add(self.name, line) for line in new),
                *(messages.mark_read(aside.key) for aside in asides),
            )
            known += new
        self._own = [line for line in known if line.turn == key]
        self._earlier = [lines.summary_from_row(row) for row in summaries]
        self._earlier += [line for line in known if line.turn != key]
        if self.turn.replied_at is not None:
            self.since_question = [line.seen_by(self.turn.author) for line in _since_question(known, key)]
        return self._own[0].seen_by(self.turn.author)

    async def _nearby(self, known: Sequence[Line]) -> list[Line]:
        """Read the messages before a mention. Only a thread's first turn does."""
        if not self.reader.nearby or self.claim.thread.read_until or known:
            return []
        found = await self.reader.nearby.lines_before(self.turn.message)
        if found:
            origins = json.dumps([self.turn.message.place.channel])
            await self.claim.run(lines.set_note(self.name, ORIGINS, origins))
        return found

    async def _unheard(self) -> list[Statement]:
        """A mention inside a thread may follow talk that the bot was never sent, or did not keep."""
        message, read_until = self.turn.message, self.claim.thread.read_until
        inside_thread = message.place.thread not in ("", message.id)
        if not inside_thread or (read_until and not message.mentions_bot):
            return []
        earlier = await self.reader.earlier_messages(message, read_until)
        return [statement for said in earlier for statement in messages.add_history(said)]

    async def history(self) -> Sequence[ChatLine]:
        return [
            replace(line.seen_by(self.turn.author), nearby=line.id.startswith(NEARBY_LINE))
            for line in self._earlier
        ]

    async def condense(self, through: str, summary: str) -> None:
        cut = [line.id for line in self._earlier].index(through) + 1
        covered = [line.seen_by(self.turn.author) for line in self._earlier[:cut]]
        author = "" if any(line.foreign for line in covered) else self.turn.author
        files = tuple(path for line in covered for path in line.files)[-FILES_IN_A_SUMMARY:]
        condensed = Line("summary", "summary", summary, author=author, files=files)
        await self.claim.run(lines.set_summary(self.name, through, condensed))
        self._earlier[:cut] = [condensed]

    async def steering(self) -> Sequence[ChatLine]:
        # A specialist that is cancelled must not leave a message joined, but unread by the others.
        return await asyncio.shield(self._steering())

    async def _steering(self) -> Sequence[ChatLine]:
        claim = self.claim
        claim.under_way()
        async with claim.deciding:
            await self.catch_up(claim)
            if (turn := claim.state.turn(self.turn.key)) and turn.stop:
                claim.news.set()
            elif self.turn.key in claim.state.steered:
                await self._read_steering()
        return [line.seen_by(self.turn.author) for line in self._own if line.steers]

    async def _read_steering(self) -> None:
        claim, key = self.claim, self.turn.key
        [rows] = await claim.run(messages.select(claim.key, MessageState.STEERING))
        for event in [Event.from_row(row) for row in rows if row["turn"] == key]:
            line = replace(
                await self.reader.read(claim, self.name, event.key, event.message, key), steers=True
            )
            if event.kind is EventKind.EDIT:
                line = replace(line, id=EDIT_LINE + event.key, text=f"{EDITED}\n{line.text}")
            joining = messages.move(event.key, MessageState.STEERING, MessageState.JOINED, key)
            await claim.change(*joining, lines.add(self.name, line))
            self._own.append(line)

    def unread_files(self) -> list[str]:
        """Say what was not read: a conversation that was put aside, and files since the turn last spoke."""
        last_spoke = max((n for n, line in enumerate(self._own) if line.role == "team"), default=-1)
        notices = [line.refusal for line in self._own[last_spoke + 1 :] if line.refusal]
        spoken = [line for line in [*self._earlier, *self._own] if line.role == "team"]
        if spoken and spoken[-1].id == RESTART_LINE:
            notices.insert(0, spoken[-1].text)
        return notices


def _since_question(known: Sequence[Line], turn: str) -> Sequence[Line]:
    asked = max((n for n, line in enumerate(known) if line.turn == turn and line.role == "team"), default=0)
    replies = [n for n, line in enumerate(known) if line.turn == turn and line.id.startswith("reply-")]
    return known[asked + 1 : replies[-1] + 1] if replies else []
