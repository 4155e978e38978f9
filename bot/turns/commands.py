"""The replies to the words that need no model."""

from dataclasses import dataclass, field

from agents.seam import Person
from agents.team import Team
from bot.database.interface import Database, Statement
from bot.render.plain import literal
from bot.settings import Settings
from bot.store import schedules, threads
from bot.store.budget import StoredBudget
from bot.store.lines import StoredNotes
from bot.store.threads import Thread

PASSAGES = "passages"
"""The note that holds the passages behind the latest cited answer."""

WORDS = """\
These words work on their own:

- `stop` ends your running request. `mute` keeps me quiet here until the next mention.
- `sources` shows the passage behind each citation. `usage` shows the spend.
- `memories` and `schedules` list what I keep for you.
- `new` starts a DM afresh."""


@dataclass
class Command:
    """One person's command in one thread. Its changes are stored together with its reply."""

    database: Database
    settings: Settings
    team: Team
    thread: Thread
    person: Person
    changes: list[Statement] = field(default_factory=list)

    async def reply(self, word: str, which: str) -> str:
        match word:
            case "stop":
                return "Nothing of yours is running here."
            case "mute":
                return (
                    "In a DM I answer every message."
                    if self.thread.place.direct
                    else "Muted until the next mention."
                )
            case "new":
                return self._new()
            case "sources":
                notes = StoredNotes(self.database, self.thread.conversation)
                return await notes.get(PASSAGES) or "No answer in this thread has cited a source yet."
            case "usage":
                return await self._usage()
            case "memories" | "forget":
                return await self._memories(which)
            case "schedules" | "cancel":
                return await self._schedules(which)
        return self._help()

    def _help(self) -> str:
        roster = self.team.roster(self.thread.place.channel_key, self.person)
        team = "\n".join(f"- **{soul.name}**: {soul.description}" for soul in roster if not soul.internal)
        return f"Ask me anything, and follow up in the same thread. The team:\n\n{team}\n\n{WORDS}"

    def _new(self) -> str:
        if not self.thread.place.direct:
            return "In a channel, mention me outside this thread to start afresh."
        self.changes += threads.renewing(self.thread)
        return "Starting afresh. I no longer see what we said before."

    async def _usage(self) -> str:
        budget = StoredBudget(self.database, self.settings, "", self.person.id, self.thread.place.channel_key)
        _turn, *totals = await budget.totals()
        return "\n".join(
            f"- {spend.title.capitalize()}: {spend.tokens:,} tokens"
            + f" of {spend.most_tokens:,}" * bool(spend.most_tokens)
            + f", ${spend.dollars:,.2f}"
            + f" of ${spend.most_dollars:,.2f}" * bool(spend.most_dollars)
            for spend in totals
        )

    async def _memories(self, which: str) -> str:
        memories = await self.team.memories.visible(self.thread.place.audience, self.person.id)
        if which:
            chosen = [m for m in memories if m.id == which or (which == "all" and m.by == self.person.id)]
            await self.team.memories.remove(chosen)
            return f"Forgotten: {len(chosen)}." if chosen else "No such memory. `memories` lists them."
        if not memories:
            return 'I remember nothing here. Say "remember that …".'
        listed = "\n".join(
            f"- `{m.id}` {literal(m.text)} ({'yours' if m.owner == 'person' else 'the channel’s'}"
            + f", {m.soul}’s note" * bool(m.soul)
            + ")"
            for m in memories
        )
        return f"{listed}\n\n`forget ID` drops one. `forget all` drops those that you told me."

    async def _schedules(self, which: str) -> str:
        found = await schedules.in_channel(self.database, self.thread.place.audience)
        if which:
            own = [s for s in found if s.author == self.person.id or (self.person.admin and which != "all")]
            chosen = [schedule for schedule in own if which in ("all", schedule.id)]
            self.changes += [schedules.removing(schedule.id) for schedule in chosen]
            return (
                f"Cancelled: {len(chosen)}."
                if chosen
                else "You have no such schedule. `schedules` lists them."
            )
        if not found:
            return 'Nothing is scheduled in this channel. Say "every Monday at 9, …".'
        listed = "\n".join(f"- `{s.id}` {literal(s.message.text)} ({s.timing()})" for s in found)
        return f"{listed}\n\n`cancel ID` ends one of yours."
