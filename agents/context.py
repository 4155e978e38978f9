"""The turn and the job that the running code works for. Graphs and tools are shared by all turns."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from langgraph.config import get_config

from agents.seam import Progress, Turn
from agents.standalone import studio_turn


@dataclass(frozen=True)
class Job:
    """One soul on one task. The id stays the same when the work resumes in another process."""

    id: str
    soul: str
    lead: bool = False
    """Its result is the turn's answer."""


_turn: ContextVar[Turn] = ContextVar("turn")
_job: ContextVar[Job] = ContextVar("job")


def current_turn() -> Turn:
    return _turn.get(None) or studio_turn(str(get_config()["configurable"].get("thread_id")))


def current_job() -> Job:
    return _job.get(None) or Job("lead", "orchestrator", lead=True)


def report(text: str, *, done: bool = False) -> None:
    """Show in the thread's status what this job is doing."""
    job = current_job()
    current_turn().report(Progress(job.id, job.soul, text, done))


@contextmanager
def working_on(turn: Turn, job: Job) -> Iterator[None]:
    turn_token, job_token = _turn.set(turn), _job.set(job)
    try:
        yield
    finally:
        _job.reset(job_token)
        _turn.reset(turn_token)
