"""Records one case's model calls: the replies, their cost, and any outage."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, ToolCall

from agents.context import current_job
from agents.evaluation.cases import Case
from agents.models.client import Models
from agents.models.faults import Fault, Kind
from agents.models.request import Request
from agents.seam import OverBudget, Step, Usage

_MODEL_FAULTS = {Kind.EMPTY, Kind.GARBLED, Kind.FILTERED, Kind.TOO_LONG, Kind.SLOW}
"""These count against a model. The others tell of its provider or the settings."""


@dataclass
class FirstDecision(Exception):
    """Ends a turn at the lead's first reply, before any tool runs."""

    calls: Sequence[ToolCall]


@dataclass
class CaseRun:
    """The record of one case's model calls. It is also the budget and the trace of the case's turns."""

    case: Case
    max_tokens: int
    whole_run: list[Usage]
    usage: list[Usage] = field(default_factory=list)
    replies: list[dict[str, Any]] = field(default_factory=list)
    outages: dict[str, str] = field(default_factory=dict)
    """For each model whose latest attempt did not get through, what the operator is told."""
    capped: bool = False
    tasked: set[str] = field(default_factory=set)
    """The souls that were given a task. A group among them may call no model itself."""

    @property
    def called(self) -> set[str]:
        """The souls that worked on the case, and the tools that they called."""
        tools = {call["name"] for reply in self.replies for call in reply.get("calls", ())}
        return tools | self.tasked | {reply["soul"] for reply in self.replies}

    async def record(self, step: Step) -> None:
        if step.kind == "task":
            self.tasked.add(step.soul)

    async def check(self) -> None:
        if sum(call.input_tokens + call.output_tokens for call in self.whole_run) >= self.max_tokens:
            self.capped = True
            raise OverBudget("The evaluation's tokens are used up.")

    async def spend(self, usage: Usage) -> None:
        self.usage.append(usage)
        self.whole_run.append(usage)


current_run: ContextVar[CaseRun] = ContextVar("case_run")


class RecordingModels(Models):
    async def attempt(self, request: Request, on_text: Callable[[str], None] | None) -> AIMessage:
        case_run, job = current_run.get(), current_job()
        try:
            reply = await super().attempt(request, on_text)
        except Fault as fault:
            case_run.replies.append({"soul": job.soul, "fault": str(fault)})
            case_run.outages.pop(request.name, None)
            if fault.kind not in _MODEL_FAULTS:
                case_run.outages[request.name] = fault.explain(request.name)
            raise
        case_run.outages.pop(request.name, None)
        calls = [{"name": call["name"], "arguments": call["args"]} for call in reply.tool_calls]
        case_run.replies.append({"soul": job.soul, "text": str(reply.text), "calls": calls})
        if job.lead and case_run.case.first_decision_only:
            raise FirstDecision(reply.tool_calls)
        return reply
