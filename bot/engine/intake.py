"""Stores each event before it is acknowledged, and wakes its thread. The thread's owner decides what it means."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from agents.seam import ChannelRules
from bot.database.interface import Queries, Statement
from bot.platforms.interface import Message, Reaction
from bot.store import alerts, messages, threads
from bot.store.claim import read_state
from bot.store.messages import Event, EventKind, key_of, message_key
from bot.store.threads import thread_key
from bot.turns import nearby
from bot.turns.access import Access
from bot.turns.decide import SETTLED, addresses_bot, decide, needs_rights
from bot.turns.decisions import Ignore, Rights
from bot.turns.votes import store_reaction


@dataclass(frozen=True)
class Intake:
    """A platform's `Listener`."""

    database: Queries
    access: Access
    wake: Callable[[str], None]
    """Takes the key of a thread that has a new event."""
    reconnected: Callable[[], None] = lambda: None
    store_failed: Callable[[], None] = lambda: None
    channel_rules: Callable[[str], ChannelRules] = lambda _channel: ChannelRules()
    _lately: deque[str] = field(default_factory=lambda: deque(maxlen=2000))
    """Slack sends each mention twice, and again if it is busy. Those that were just stored skip the database."""

    async def hear(self, message: Message) -> str | None:
        if message.button:
            return await self._press(message)
        if not addresses_bot(message):
            await self._overhear(message)
        elif key_of(message) not in self._lately:
            await self.store(message, EventKind.MESSAGE, threads.create(message))
            self._lately.append(key_of(message))
        return None

    async def _overhear(self, message: Message) -> None:
        """A channel's file says which of its top-level messages start a turn. Replies never do, so bots cannot loop."""
        rules = self.channel_rules(message.place.channel_key) if message.top_level else ChannelRules()
        if rules.answers_all and not message.from_bot:
            await self.store(message, EventKind.CHANNEL, threads.create(message))
        elif message.from_bot and not rules.bots.isdisjoint({message.author, *message.author_ids}):
            if kind := await alerts.admit(self.database, message, self.access.settings.alerts_per_hour):
                owner = f"{message.place.platform}:{rules.owner}"
                await self.store(message, kind, threads.create(message), owner=owner)
        else:
            await self.store(message, EventKind.MESSAGE)

    async def _press(self, message: Message) -> str | None:
        """A press that will come to nothing is told so now, while the platform can still tell its author alone."""
        if not (state := await read_state(self.database, thread_key(message.place))):
            return SETTLED.note
        event = Event.of(message, EventKind.PRESS)
        rights = await self.access.rights(message) if needs_rights(event, state) else Rights()
        if isinstance(decision := decide(event, state, rights), Ignore):
            return decision.note
        await self.store(message, EventKind.PRESS)
        return None

    async def store(self, message: Message, kind: EventKind, *first: Statement, owner: str = "") -> None:
        """Nothing is stored of a thread that the bot has no part in."""
        thread = thread_key(message.place)
        try:
            *_, known, _ = await self.database.run(
                *first, threads.note_arrival(thread), messages.add(message, kind, owner)
            )
        except Exception:
            # Discord does not deliver an event again.
            self.store_failed()
            raise
        if known:
            self.wake(thread)

    async def edited(self, message: Message) -> None:
        await self._revise(key_of(message), lambda key: messages.add_edit(key, message))
        await nearby.follow_edit(self.database, self.access.settings, message)

    async def deleted(self, platform: str, channel: str, message_id: str) -> None:
        await self._revise(message_key(platform, channel, message_id), messages.add_deletion)
        await nearby.follow_deletion(self.database, channel, message_id)

    async def reacted(self, reaction: Reaction) -> None:
        await store_reaction(self.database, self.access.surface, reaction)

    async def _revise(self, key: str, add_event: Callable[[str], Statement]) -> None:
        """Tell each thread that holds the message, or a copy of it."""
        [rows] = await self.database.run(messages.select_with_copies(key))
        for row in rows:
            await self.database.run(threads.note_arrival(row["thread"]), add_event(row["key"]))
            self.wake(row["thread"])
