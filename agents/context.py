"""The turn and the job that the running code works for. Graphs and tools are shared by all turns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from agents.seam import Progress, Turn


@dataclass(frozen=True)
class Job:
    """One soul on one task. The id stays the same when the work resumes in another process."""

    id: str
    soul: str
    lead: bool = False
    """Its result is the turn's answer."""
    internal: bool = False
    """Its soul is a stage of something larger, which the status does not name."""


_turn: ContextVar[Turn] = ContextVar("turn")
_job: ContextVar[Job] = ContextVar("job")
_studio_turns: Callable[[], Turn] | None = None


class NoTurn(RuntimeError):
    """Code that works for a person was called outside any turn."""


def serve_studio(turns: Callable[[], Turn]) -> None:
    """LangGraph's own server calls the graph itself, with no turn around it. In its process these stand in."""
    global _studio_turns
    _studio_turns = turns


def current_turn() -> Turn:
    if turn := _turn.get(None):
        return turn
    if _studio_turns:
        return _studio_turns()
    raise NoTurn("There is no current turn. Run this inside `working_on`.")


def current_job() -> Job:
    if job := _job.get(None):
        return job
    if _studio_turns:
        return Job("lead", "orchestrator", lead=True)
    raise NoTurn("There is no current job. Run this inside `working_on`.")


def report(text: str, *, done: bool = False) -> None:
    """Show in the thread's status what this job is doing. An empty text stands for nothing in particular."""
    job = current_job()
    current_turn().report(Progress(job.id, "" if job.internal else job.soul, text, done))


@contextmanager
def working_on(turn: Turn, job: Job) -> Iterator[None]:
    turn_token, job_token = _turn.set(turn), _job.set(job)
    try:
        yield
    finally:
        _job.reset(job_token)
        _turn.reset(turn_token)
