"""All that the chat side and the agents know of each other. It imports nothing heavy."""

import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol


class SetupError(Exception):
    """The operator has something to put right. The text names the cause and the fix."""


class ModelUnavailable(Exception):
    """Every model that could take a step has a fault that may pass. The turn is checkpointed, and can go on later.

    The text is what to tell the person if the fault does not pass.
    """

    def __init__(self, text: str, retry_after: float | None = None) -> None:
        super().__init__(text)
        self.retry_after = retry_after


class Drained(Exception):
    """The process is shutting down. The turn is checkpointed, and goes on wherever it is next run."""


@dataclass(frozen=True)
class Check:
    """One line of `threadcrew doctor`. A check that failed says how to fix it in `detail`."""

    name: str
    ok: bool
    detail: str
    warning: bool = False
    """It passed, but the operator should read `detail`."""


@dataclass(frozen=True)
class Person:
    id: str
    """`platform:id`, such as `slack:U024BE7LH`."""
    name: str
    admin: bool = False
    groups: frozenset[str] = frozenset()
    timezone: str = "UTC"
    guest: bool = False
    """A guest, or a member of another organisation."""


@dataclass(frozen=True)
class PlaceInfo:
    id: str
    """The channel's id on its platform."""
    name: str
    """The channel's name, with the `#`. Empty for a DM."""
    link: str = ""
    """The thread's permalink, where the platform has one."""
    shared: bool = True
    """Guests or outsiders may read here, or that cannot be ruled out."""


class ThreadPlace(Protocol):
    async def describe(self) -> PlaceInfo:
        """Ask the platform where the turn takes place."""


@dataclass(frozen=True)
class ChannelRules:
    """Which of a channel's top-level messages start a turn without a mention."""

    answers_all: bool = False
    bots: frozenset[str] = frozenset()
    owner: str = ""
    """The platform's id of the person whose rights and budget the bots' turns use."""


@dataclass(frozen=True)
class ChatLine:
    """One line of a thread's conversation."""

    id: str
    role: Literal["person", "team", "summary"]
    name: str
    text: str
    images: tuple[str, ...] = ()
    """Workspace paths of the pictures that came with it."""
    foreign: bool = False
    """It holds words that this turn's requester did not write: another's message, a quotation or a file."""
    files: tuple[str, ...] = ()
    """Workspace paths of all the files that came with it."""
    own_text: str = ""
    """Of a `foreign` line that the requester sent, the words that they typed themselves."""
    nearby: bool = False
    """It was said in the channel just before the thread began, and is no part of the thread."""


# The ledger. Only the runtime writes it.


@dataclass(frozen=True)
class Source:
    """A search result, a page or a chat message that was retrieved."""

    key: str
    """The URL in the form in which URLs are compared."""
    url: str
    title: str
    text: str
    retrieved_at: float
    author: str = ""
    """Of a chat message, the `platform:id` of the person who wrote it."""


@dataclass(frozen=True)
class Run:
    """A command that ran in the sandbox."""

    turn: str
    job: str
    """The piece of work that ran it: one soul on one task."""
    command: str
    exit_code: int
    output: str
    seconds: float
    files: Sequence[str] = ()
    """Workspace paths that it created or changed."""
    code: Mapping[str, str] = field(default_factory=dict)
    """The text, at the time, of each workspace file that the command named or reached from there."""
    tree: str = ""
    """The git tree of the open repository as the command left it. What it changed there is among `files`."""


@dataclass(frozen=True)
class ToolOutput:
    """What an operator's own tool, or `calculate`, returned."""

    tool: str
    text: str


@dataclass(frozen=True)
class Action:
    """A lasting change that a tool made, or a period of chat that it read. The runtime reports it under the answer."""

    turn: str
    kind: Literal[
        "remembered", "forgotten", "scheduled", "rescheduled", "cancelled", "listed", "read", "proposed"
    ]
    text: str
    """Plain text: the fact, the request and its timing, or the channel and the period."""
    url: str = ""
    """Where what was made can be seen."""


LedgerEntry = Source | Run | ToolOutput | Action


class Ledger(Protocol):
    async def add(self, *entries: LedgerEntry) -> None: ...

    async def sources(self, keys: Collection[str]) -> Sequence[Source]:
        """Everything retrieved in this thread under these keys, oldest first."""

    async def latest_sources(self) -> Sequence[Source]:
        """What was last retrieved in this thread, oldest first."""

    async def outputs(self) -> Sequence[ToolOutput]:
        """The thread's latest tool outputs, oldest first."""

    async def actions(self) -> Sequence[Action]:
        """The thread's latest actions, oldest first."""

    async def runs(self) -> Sequence[Run]:
        """The thread's latest commands, oldest first."""

    async def given(self) -> Sequence[str]:
        """What people wrote in this thread, and each `ToolOutput`."""


class Files(Protocol):
    """The lasting copy of a thread's workspace. Paths are relative, such as `out/chart.png`."""

    async def listing(self) -> Mapping[str, str]:
        """Each path with its version: the SHA-256 of its content, in hex, and `+x` if it is executable."""

    async def read(self, path: str) -> bytes: ...

    def stream(self, path: str) -> AsyncIterator[bytes]:
        """The file's content in pieces, so that a large one is never in memory whole."""

    async def save(
        self, changes: Mapping[str, bytes | Path | None], executable: Collection[str] = ()
    ) -> None:
        """Store all of these at once. A `Path` is a local file to copy from, and `None` removes a file."""


ACTIVE_SOUL = "active"
"""The note that names the soul that takes the thread's follow-ups. Empty: the channel's lead."""


UNTRUSTED = "untrusted"
"""The note that is set once the thread has read text that its people did not write."""


class Notes(Protocol):
    """Small texts that the team keeps for a thread from one turn to the next."""

    async def get(self, key: str) -> str | None: ...

    async def put(self, key: str, text: str) -> None: ...


class Conversation(Protocol):
    async def history(self) -> Sequence[ChatLine]:
        """What was said before this turn: the summary, if there is one, then each later line."""

    async def condense(self, through: str, summary: str) -> None:
        """Let `summary` stand for the history up to and including the line with this id."""

    async def steering(self) -> Sequence[ChatLine]:
        """Claim what the requester wrote since the turn began, and return all of it."""


@dataclass(frozen=True)
class Usage:
    """One finished model call."""

    soul: str
    model: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    """US dollars. None where the provider gives no cost and the model's price is not known."""
    estimated: bool = False
    """The cost comes from a price list, and not from the provider."""


class OverBudget(Exception):
    """A cap was reached. The text tells the person which."""


class Budget(Protocol):
    async def check(self) -> None:
        """Raise `OverBudget` unless another model call may start."""

    async def spend(self, usage: Usage) -> None: ...


@dataclass(frozen=True)
class Timing:
    """When a schedule fires: at each match of `cron`, or once `at` a time."""

    timezone: str
    cron: str = ""
    at: float | None = None


@dataclass(frozen=True)
class ScheduledRequest:
    id: str
    request: str
    timing: Timing
    paused: str = ""
    """Why it does not run, if it does not."""


class Schedules(Protocol):
    """The requester's schedules. Timings are checked beforehand, by `agents.timing`."""

    async def add(self, cron: str, timezone: str, request: str) -> str:
        """Repeat a request in this thread, and describe the schedule. Raises `ValueError` past the limit."""

    async def add_once(self, at: float, timezone: str, request: str) -> str:
        """Do as `add` does, for a request that fires once."""

    async def own(self) -> Sequence[ScheduledRequest]:
        """List those of the requester's schedules that this thread's readers may see, the next due first."""

    async def move(self, schedule_id: str, timing: Timing) -> None: ...

    async def cancel(self, schedule_id: str) -> None: ...


# The team's own chat, beyond this thread.


@dataclass(frozen=True)
class ChatPost:
    """A message that this turn's readers may see, as the platform shows it now."""

    url: str
    author: str
    """`platform:id`."""
    author_name: str
    channel: str
    """Its name, with the `#`."""
    sent_at: float
    text: str
    thread: str = ""
    """The same for all the messages of a thread."""
    is_reply: bool = False
    private: bool = True
    files: tuple[str, ...] = ()
    """For each file its name, or its path if it was put in the workspace, or why it was not."""


@dataclass(frozen=True)
class ChatPeriod:
    channel: str
    since: float
    until: float


@dataclass(frozen=True)
class ChatExcerpt:
    posts: Sequence[ChatPost] = ()
    """Of a search the best first, and otherwise the oldest first."""
    gaps: Sequence[str] = ()
    """A sentence on each thing that is missing from it."""
    period: ChatPeriod | None = None
    """Of a channel, the period that was really read."""
    linked: ChatPost | None = None
    """Of a thread, the message that the permalink points at."""


SEARCH_CHARACTERS = 8_000
HIT_CHARACTERS = 700
"""How much a model is shown of a search of the chat, and of one message in it."""


class ChatRefused(Exception):
    """The chat was not read. The text is for the model, and does not say whether what it asked for exists."""


class TeamChat(Protocol):
    """The chat that this turn's readers may draw on. Each call is judged at the time when it is made."""

    @property
    def searchable(self) -> bool: ...

    async def search(
        self, query: str, *, channel: str, author: str, after: float | None, before: float | None
    ) -> ChatExcerpt:
        """Find the best messages. An empty `channel` or `author` stands for any. Raises `ChatRefused`."""

    async def read(self, target: str, *, after: float | None, before: float | None, size: int) -> ChatExcerpt:
        """Read a permalink's thread, or about the latest `size` bytes of a channel. Raises `ChatRefused`."""

    async def origins(self) -> Sequence[str]:
        """The channels that this conversation has drawn on. Store them with whatever outlasts it."""

    async def admit(self, origins: Sequence[str]) -> bool:
        """Say whether what came from these channels may be used here now. If so, they count as drawn on."""

    async def tie_schedule(self, request: str) -> None:
        """Have the schedule of this request end once one of the conversation's origins may not be used."""


# What the team says.


@dataclass(frozen=True)
class Progress:
    """What one piece of work is doing now. It may be lost."""

    job: str
    soul: str
    text: str
    done: bool = False


@dataclass(frozen=True)
class Preview:
    """The answer so far, while it needs no evidence check."""

    text: str


@dataclass(frozen=True)
class Step:
    """A tool call, a delegation, or an answer that was sent back, for the turn's record."""

    soul: str
    """The soul that made the call, was given the task, or wrote the answer."""
    tool: str
    seconds: float
    ok: bool
    kind: Literal["tool", "task", "send-back"] = "tool"
    id: str = ""
    """Unique in its turn, and the same when the step is repeated after a crash."""
    finished: bool = True
    subject: str = ""
    """The task, query, address or command, or why the answer was sent back. The thread's readers may see it."""
    arguments: str = ""
    """The call's other arguments as JSON, for the operator alone."""
    result: str = ""
    """An error, an exit code or the addresses found, for the operator alone."""


class Trace(Protocol):
    async def record(self, step: Step) -> None:
        """Store a step, in place of the one with the same id."""


Event = Progress | Preview | Step


@dataclass(frozen=True)
class Answer:
    text: str
    """Markdown, checked against the ledger, with its sources and receipts."""
    said: str
    """The same without the runtime's additions: what later turns remember."""
    passages: str = ""
    """Markdown that shows the passage behind each citation."""
    receipts: str = ""
    """Markdown that shows each of the turn's runs."""
    sourced: bool = False
    """It cites at least one source that the ledger holds."""
    stopped: bool = False
    """The lead ended its work because the person asked it to."""


@dataclass(frozen=True)
class Silence:
    """The turn ends with no post."""

    note: str = ""
    """What the turn found, for a schedule's next run."""


@dataclass(frozen=True)
class Question:
    """The turn waits for its requester."""

    id: str
    text: str
    options: tuple[str, ...] = ()
    approval: bool = False
    """It asks leave for a call, so it expires."""
    approvers: tuple[str, ...] = ()
    """The ids of the people and groups who may answer this approval, in place of the requester."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Texts that are too long for a post, by file name. They are attached before it, or it is not asked."""


@dataclass(frozen=True)
class Failure:
    text: str


Outcome = Answer | Silence | Question | Failure

Cause = Literal["asked", "follow-up", "schedule", "channel", "alert"]
"""Why a turn began: a mention, a command or a DM; an untagged message in its thread; a schedule; a top-level
message in a channel with `answers: all`; or a post of one of the channel's `bots`."""


@dataclass(frozen=True)
class Turn:
    thread_id: str
    id: str
    person: Person
    channel: str
    """`platform:workspace:channel`."""
    request: Sequence[ChatLine]
    conversation: Conversation
    ledger: Ledger
    files: Files
    notes: Notes
    budget: Budget
    report: Callable[[Event], None]
    private: bool = True
    """A DM or a private channel: what is said here appears nowhere else."""
    soul: str | None = None
    """The soul that the person asked for, as `/code` does."""
    resumed: bool = False
    """It has run before, and may have checkpoints."""
    replies: Mapping[str, str] = field(default_factory=dict)
    """The person's reply to the open question, by the question's id."""
    schedules: Schedules | None = None
    corner: str | None = None
    """Names the thread's readers where they are not the channel's. Read `audience`."""
    may_wait: bool = False
    """The caller can run the turn again later, so a model's outage raises `ModelUnavailable`."""
    chat: TeamChat | None = None
    """None where the platform gives no access to its channels."""
    cause: Cause = "asked"
    may_stay_silent: bool = False
    place: ThreadPlace | None = None
    """None at the terminal."""
    trace: Trace | None = None
    since_question: Sequence[ChatLine] = ()
    """What was said in the thread after the turn's latest question, with the reply last."""
    started_at: float = field(default_factory=time.time)
    """When it first ran. It is the time that the models are told, so a restart does not change their prompts."""
    direct: bool = False
    """Nobody but the requester reads here: a DM or the terminal."""

    @property
    def audience(self) -> str:
        return self.corner or self.channel


# The team, as the chat side uses it.


class Member(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...

    @property
    def internal(self) -> bool:
        """It is a stage of something larger, and people do not address it."""


@dataclass(frozen=True)
class Memory:
    id: str
    text: str
    owner: Literal["person", "channel"]
    soul: str
    """The soul whose note it is. Empty when the whole team knows it."""
    by: str
    namespace: tuple[str, ...]
    origins: tuple[str, ...] = ()
    """The channels that it may have been drawn from. It is used only where `TeamChat.admit` allows them."""


class MemoryStore(Protocol):
    async def visible(self, audience: str, person: str) -> Sequence[Memory]: ...

    async def remove(self, memories: Sequence[Memory]) -> None: ...


class Team(Protocol):
    @property
    def memories(self) -> MemoryStore: ...

    async def run(self, turn: Turn) -> Outcome:
        """Run a turn from its start or its last checkpoint. Raises `Drained` or `ModelUnavailable`."""

    async def check_files(self, turn: Turn, paths: Sequence[str]) -> Sequence[str]:
        """Mark what is unbacked in the files about to be attached, and give a note on each that cannot be marked."""

    def roster(self, channel: str, person: Person) -> Sequence[Member]:
        """The channel's lead, then every soul that it can reach for this person."""

    def channel_rules(self, channel: str) -> ChannelRules:
        """What the channel's file says now. It is asked for each top-level message."""

    async def checkpoint(self, thread_id: str) -> str | None:
        """The id of the thread's latest checkpoint. It changes whenever a turn gets a step further."""

    async def drop_checkpoints(self, thread_id: str, turn_id: str) -> None: ...

    async def warm_up(self) -> None:
        """Load what the first turns would otherwise wait for."""

    def drain(self) -> None:
        """Have every running turn raise `Drained` once its current step is checkpointed."""


class TeamStorage(Protocol):
    """What the team has stored, for erasing. It needs no model."""

    async def erase_thread(self, thread_id: str, *, memories: bool) -> None: ...

    async def erase_person(self, person: str) -> None: ...


class GrantRows(Protocol):
    """Where the encrypted sign-ins to MCP servers are kept, for all workers."""

    async def read(self, key: str) -> str | None: ...

    async def write(self, key: str, sealed: str) -> None: ...

    async def replace(self, key: str, old: str, new: str) -> bool:
        """Store `new` only if `old` is still there, and say whether it was."""

    async def remove(self, key: str) -> bool: ...


# Earlier names.
Said = ChatLine
Output = ToolOutput
