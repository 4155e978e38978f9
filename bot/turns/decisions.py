"""What `decide` can make of an event, and what it needs to know of the author."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.seam import Cause
from bot.store.turns import Stop, TurnKind, TurnRecord


@dataclass(frozen=True)
class Rights:
    allowed: bool = True
    admin: bool = False
    names: frozenset[str] = frozenset()
    """The ids of the person and of their groups."""


@dataclass(frozen=True)
class StartTurn:
    kind: TurnKind
    cause: Cause = "asked"
    mutes: bool = False


@dataclass(frozen=True)
class Steer:
    turn: TurnRecord


@dataclass(frozen=True)
class Reply:
    turn: TurnRecord
    option: str | None = None
    """The option that was pressed. None for a typed reply."""


@dataclass(frozen=True)
class StopTurns:
    turns: Sequence[TurnRecord]
    how: Stop = Stop.ASKED


@dataclass(frozen=True)
class Retry:
    turn: TurnRecord


@dataclass(frozen=True)
class KeepAsContext:
    """The message gets no answer. The thread's next turn reads it."""


@dataclass(frozen=True)
class DropFromContext:
    key: str


@dataclass(frozen=True)
class ApplyEdit:
    """Later turns read the message as it now stands, and a turn that is at work on it is told."""


@dataclass(frozen=True)
class Ignore:
    note: str | None = None
    """For the author's eyes alone."""


Decision = (
    StartTurn | Steer | Reply | StopTurns | Retry | KeepAsContext | DropFromContext | ApplyEdit | Ignore
)
