"""The team's chat as a turn gets it, and what becomes of a conversation that may no longer use what it found.

A conversation's *origins* are the channels that it has drawn on. What it found lives on in its answers, summary,
ledger, notes and files, so the origins are judged again before each turn.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field

from agents.redaction import Redactor
from agents.seam import ChatExcerpt, ChatPost, ChatRefused
from bot.database.interface import digest, marks
from bot.index.lookup import Findings, Lookup
from bot.index.permissions import Permissions
from bot.index.store import ChatIndex
from bot.platforms.history import ChatHistory
from bot.platforms.interface import Message, PermanentError, Surface
from bot.store import lines, threads, turns
from bot.store.chat_copies import ORIGINS
from bot.store.claim import ThreadClaim
from bot.store.files import StoredFiles
from bot.store.lines import Line, StoredNotes
from bot.store.schedules import Schedule
from bot.store.turns import Ending, Stop, TurnRecord
from bot.turns import scheduled
from bot.turns.attachments import receive
from bot.turns.conversation import RESTART_LINE
from bot.turns.exit import Result
from bot.turns.nearby import name_of

log = logging.getLogger(__name__)

MOST_FILES = 10
"""How many files a permalink brings."""
LAPSED = "drew on a channel that can no longer be used here"
RESTARTED = f"I have put aside what we said before, because it {LAPSED}."


def _schedule_note(request: str) -> str:
    return f"{ORIGINS}:{digest(request)}"


@dataclass(frozen=True)
class ChatAccess:
    history: Callable[[], ChatHistory]
    """A platform has its history only once it is open, which is after the wiring."""
    index: ChatIndex
    surface: Surface
    redact: Redactor
    file_mb: int
    turn_tokens: int
    """A turn's budget, or 0 for none."""

    def for_turn(self, claim: ThreadClaim, turn: TurnRecord) -> "TurnChat":
        return TurnChat(self, claim, turn.conversation or claim.thread.conversation, turn.requester)

    async def review(self, claim: ThreadClaim, turn: TurnRecord, schedule: Schedule | None) -> Result | None:
        """Start the thread afresh if an origin may no longer be used. A result means that the turn ends with it.

        A platform that does not answer raises `PermanentError`, so the turn fails and nothing is put aside.
        """
        chat = self.for_turn(claim, turn)
        if not await chat.allows(await chat.origins()):
            if chat.conversation == claim.thread.conversation:
                await _restart(claim, turn)
            if turn.conversation:
                return Result(Ending.FAILED, f"I stopped, because this request {LAPSED}. Please ask again.")
            chat = self.for_turn(claim, turn)
        if schedule:
            origins = await _origins_of(schedule, claim)
            if not await chat.allows(origins):
                return scheduled.end(schedule, f"This request {LAPSED}.")
            await chat.add_origins(origins)
        return None


async def _restart(claim: ThreadClaim, turn: TurnRecord) -> None:
    thread = claim.thread
    following = f"{thread.place.key}#{thread.generation + 1}"
    # A turn that is delayed, or waits for a reply, holds the old conversation in its checkpoints.
    begun = [other for other in claim.state.turns if other.conversation and other.key != turn.key]
    await claim.change(
        threads.start_afresh(thread),
        lines.add(following, Line(RESTART_LINE, "team", RESTARTED)),
        *(turns.request_stop(other.key, Stop.QUIETLY) for other in begun),
    )


async def _origins_of(schedule: Schedule, claim: ThreadClaim) -> set[str]:
    """A schedule outlasts the conversation in which it was made."""
    conversations = claim.thread.conversations
    rows = await claim.rows(
        f"SELECT text FROM crew_notes WHERE key = ? AND conversation IN ({marks(conversations)})",
        _schedule_note(schedule.message.text),
        *conversations,
    )
    return {origin for row in rows for origin in json.loads(row["text"])}


@dataclass
class TurnChat:
    """The seam's `TeamChat`."""

    access: ChatAccess
    claim: ThreadClaim
    conversation: str
    asked: Message
    _admitted: dict[frozenset[str], bool] = field(default_factory=dict)
    _writing: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def searchable(self) -> bool:
        return self.access.index.scope.enabled

    async def search(
        self, query: str, *, channel: str, author: str, after: float | None, before: float | None
    ) -> ChatExcerpt:
        return await self._excerpt(self._lookup.search(query, channel, author, after, before))

    async def read(self, target: str, *, after: float | None, before: float | None, size: int) -> ChatExcerpt:
        # A byte for each token of the budget spends about a third of it, which leaves room for the answer.
        size = min(size, self.access.turn_tokens or size)
        return await self._excerpt(self._lookup.read(target, after, before, size))

    async def origins(self) -> Sequence[str]:
        return list(json.loads(await self._notes.get(ORIGINS) or "[]"))

    async def add_origins(self, channels: Collection[str]) -> None:
        if not channels:
            return
        async with self._writing:  # A turn's jobs run side by side.
            known = set(await self.origins())
            if not known.issuperset(channels):
                await self._notes.put(ORIGINS, json.dumps(sorted(known.union(channels))))

    async def allows(self, origins: Collection[str]) -> bool:
        permissions = Permissions(self.access.history(), self.asked)
        others = set(origins) - {permissions.own_channel}
        return not others or others == (await permissions.allowed(others)).keys()

    async def admit(self, origins: Sequence[str]) -> bool:
        wanted = frozenset(origins)
        if wanted not in self._admitted:
            try:
                allowed = await self.allows(wanted)
            except PermanentError as error:
                log.warning("what came from other channels is withheld: %s", error)
                allowed = False
            if allowed:
                await self.add_origins(wanted)
            self._admitted[wanted] = allowed
        return self._admitted[wanted]

    async def tie_schedule(self, request: str) -> None:
        if origins := await self.origins():
            await self._notes.put(_schedule_note(request), json.dumps(origins))

    @property
    def _lookup(self) -> Lookup:
        return Lookup(self.access.history(), self.access.index, self.asked)

    @property
    def _notes(self) -> StoredNotes:
        return StoredNotes(self.claim, self.conversation)

    async def _excerpt(self, lookup: Awaitable[Findings]) -> ChatExcerpt:
        try:
            found = await lookup
        except PermanentError as error:
            raise ChatRefused(f"The chat could not be read: {error}") from error
        await self.add_origins(found.channels.keys())
        files = await self._fetch_files(found)
        redact, posts = self.access.redact, {}
        for message in found.messages:
            channel = found.channels[message.channel]
            names = files.get(message.id) or [each.name for each in message.attachments]
            posts[message.ref] = ChatPost(
                url=message.permalink,
                author=f"{message.platform}:{message.author}",
                author_name=name_of(message),
                channel=f"#{channel.name}",
                sent_at=message.sent_at,
                text=redact(message.text),
                thread=message.thread,
                is_reply=message.thread != message.id,
                private=channel.private,
                files=tuple(map(redact, names)),
            )
        linked = posts[found.linked.ref] if found.linked else None
        return ChatExcerpt(list(posts.values()), found.gaps, found.period, linked)

    async def _fetch_files(self, found: Findings) -> dict[str, tuple[str, ...]]:
        """Put a permalink's files in the workspace, then its thread's. Return each message's paths and refusals."""
        if not found.linked:
            return {}
        workspace, access = StoredFiles(self.claim, self.conversation), self.access
        described, room = {}, MOST_FILES
        for message in sorted(found.messages, key=lambda each: each is not found.linked):
            wanted, rest = message.attachments[:room], message.attachments[room:]
            if not wanted:
                continue
            room -= len(wanted)
            async with self._writing:  # Two files of one name must not take one path.
                received = await receive(wanted, access.surface, workspace, access.file_mb)
            paths = [f"/workspace/{path}" for path in received.paths]
            described[message.id] = (*paths, *received.refusals, *(each.name for each in rest))
        return described
