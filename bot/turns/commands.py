"""The replies to the words that need no model."""

from dataclasses import dataclass, field, replace

from agents.seam import Memory, Person, Team, TeamChat
from bot.database.interface import Statement
from bot.render.plain import literal
from bot.store import schedules, threads, turns
from bot.store.budget import Spend, StoredBudget
from bot.store.claim import ThreadClaim
from bot.store.lines import PASSAGES, RECEIPTS, StoredNotes
from bot.store.turns import Stop
from bot.turns.trace import last_trace

EXAMPLES = {
    "researcher": "Which Postgres versions are still supported, and until when?",
    "coder": "Chart the attached CSV by month.",
}
"""Each is shown where its soul is on the team."""
CHAT_EXAMPLES = [
    "What did we decide about the release date?",
    "Remind me in 20 minutes to check the deploy.",
    "Read our status page every hour, and tell me only when it changes.",
]
WORDS = """\
These words work on their own:

- `stop` ends your running request, and `retry` repeats one that failed.
- `sources` shows the passage behind each citation, and `receipts` every command that ran.
- `trace` shows how I came to my last answer. A 👍 or 👎 on an answer is kept as feedback.
- `memories` and `schedules` list what I keep for you. `usage` shows the spend.
- `mute` keeps me quiet here until the next mention. `new` starts a DM afresh."""


@dataclass
class Command:
    """One person's command in one thread. Its changes are stored together with its reply."""

    claim: ThreadClaim
    team: Team
    budget: StoredBudget
    person: Person
    chat: TeamChat | None = None
    changes: list[Statement] = field(default_factory=list)

    async def reply(self, word: str, which: str) -> str:
        thread = self.claim.thread
        notes = StoredNotes(self.claim, thread.conversation)
        match word:
            case "":
                return "More than one question is open here. Press a button on the one that you mean."
            case "stop":
                return "Nothing of yours is running here."
            case "mute":
                return (
                    "In a DM I answer every message."
                    if thread.place.direct
                    else "Muted until the next mention."
                )
            case "new":
                return self._new()
            case "sources":
                return await notes.get(PASSAGES) or "I hold no cited passages for this thread."
            case "receipts":
                return await notes.get(RECEIPTS) or "No answer in this thread has run a command yet."
            case "trace":
                return await last_trace(self.claim)
            case "usage":
                _turn, *totals = await self.budget.totals()
                return "\n".join(f"- {_describe_spend(spend)}" for spend in totals)
            case "memories" | "forget":
                return await self._memories(which)
            case "schedules" | "cancel":
                return await self._schedules(which)
        return self._help()

    def _help(self) -> str:
        roster = self.team.roster(self.claim.thread.place.channel_key, self.person)
        team = "\n".join(f"- **{soul.name}**: {soul.description}" for soul in roster if not soul.internal)
        names = {soul.name for soul in roster}
        unattended = self.claim.thread.place.platform != "terminal"
        examples = [example for soul, example in EXAMPLES.items() if soul in names]
        if unattended and "orchestrator" in names:
            examples += CHAT_EXAMPLES
        opening = "Ask me anything, and follow up in the same thread."
        if examples:
            opening += " For example:\n\n" + "\n".join(f"- “{example}”" for example in examples)
        return f"{opening}\n\nThe team:\n\n{team}\n\n{WORDS}"

    def _new(self) -> str:
        if not self.claim.thread.place.direct:
            return "In a channel, mention me outside this thread to start afresh."
        self.changes.append(threads.start_afresh(self.claim.thread))
        # A turn that is delayed, or waits for a reply, belongs to the old conversation.
        self.changes += [
            turns.request_stop(t.key, Stop.QUIETLY) for t in self.claim.state.turns if t.conversation
        ]
        return "Starting afresh. I no longer see what we said before."

    async def _memories(self, which: str) -> str:
        memories = await self.team.memories.visible(self.claim.thread.place.audience, self.person.id)
        if which:
            chosen = [m for m in memories if m.id == which or (which == "all" and m.by == self.person.id)]
            await self.team.memories.remove(chosen)
            return f"Forgotten: {len(chosen)}." if chosen else "No such memory. `memories` lists them."
        if not memories:
            return 'I remember nothing here. Say "remember that …".'
        listed = "\n".join([f"- {_describe_memory(await self._as_shown(memory))}" for memory in memories])
        return f"{listed}\n\n`forget ID` drops one. `forget all` drops those that you told me."

    async def _as_shown(self, memory: Memory) -> Memory:
        if memory.origins and not (self.chat and await self.chat.admit(memory.origins)):
            return replace(memory, text="withheld: it came from a channel that cannot be used here")
        return memory

    async def _schedules(self, which: str) -> str:
        found = await schedules.in_channel(self.claim, self.claim.thread.place.audience)
        if which:
            own = [s for s in found if s.author == self.person.id or (self.person.admin and which != "all")]
            chosen = [schedule for schedule in own if which in ("all", schedule.id)]
            self.changes += [schedules.remove(schedule.id) for schedule in chosen]
            return (
                f"Cancelled: {len(chosen)}."
                if chosen
                else "You have no such schedule. `schedules` lists them."
            )
        if not found:
            return 'Nothing is scheduled in this channel. Say "every Monday at 9, …".'
        listed = "\n".join(f"- `{s.id}` {literal(s.message.text)} ({s.timing()})" for s in found)
        return f"{listed}\n\n`cancel ID` ends one of yours."


def _describe_spend(spend: Spend) -> str:
    tokens = f"{spend.tokens:,} tokens"
    if spend.most_tokens:
        tokens += f" of {spend.most_tokens:,}"
    dollars = f"an estimated ${spend.dollars:,.2f}" if spend.estimated else f"${spend.dollars:,.2f}"
    if spend.most_dollars:
        dollars += f" of ${spend.most_dollars:,.2f}"
    return f"{spend.title.capitalize()}: {tokens}, {dollars}"


def _describe_memory(memory: Memory) -> str:
    whose = "yours" if memory.owner == "person" else "the channel’s"
    if memory.soul:
        whose += f", {memory.soul}’s note"
    return f"`{memory.id}` {literal(memory.text)} ({whose})"
