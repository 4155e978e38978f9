"""One soul's tools: which of them this person's turn may see, and the guard around each call."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from agents.context import current_job, current_turn, report, working_on
from agents.graph.activity import activity
from agents.graph.approvals import request_approval
from agents.graph.prompt import clipped
from agents.graph.steps import record_refusal, tool_step
from agents.graph.work import since_request
from agents.models.text import storable
from agents.redaction import Redactor
from agents.seam import ModelUnavailable, ToolOutput, Turn
from agents.souls.soul import Soul
from agents.tools.mcp import PLACEHOLDER, READ_ONLY
from agents.tools.redacting_ledger import redacting
from agents.tools.untrusted import mark_untrusted
from agents.web.guard import record_arguments, record_attachments

log = logging.getLogger(__name__)

CALLS_A_STEP = 16
OUTPUT_CHARACTERS = 30_000
ERROR_CHARACTERS = 2_000
WEB_TOOLS = {"web_search", "read_page"}
CHAT_TOOLS = {"search_chat", "read_chat"}
READ_NOTHING = {"ask_user", "remember", "forget", "schedule", "calculate", "load_skill", "write_file"}
"""The built-in tools whose results hold nobody's words but the requester's, the operator's and the model's."""
CHANGE_FILES = {"execute", "write_file", "edit_file"}

Run = Callable[[ToolCallRequest], Awaitable[ToolMessage | Command[Any]]]


@dataclass(frozen=True)
class ToolSpec:
    tool: BaseTool
    kind: Literal["built-in", "soul", "custom"]
    server: str = ""
    available: Callable[[Turn], bool] = lambda _turn: True

    @cached_property
    def schema(self) -> dict[str, Any]:
        if isinstance(parameters := self.tool.args_schema, dict):
            # LangChain's conversion keeps only some of a schema's keys.
            function = {
                "name": self.tool.name,
                "description": self.tool.description,
                "parameters": parameters,
            }
            return {"type": "function", "function": function}
        return convert_to_openai_tool(self.tool)

    def matches(self, names: Sequence[str]) -> bool:
        return self.tool.name in names or self.server in names


class Toolbox:
    def __init__(
        self,
        soul: Soul,
        specs: Sequence[ToolSpec],
        served: Callable[[], Mapping[str, Sequence[BaseTool]]],
        redact: Redactor,
    ) -> None:
        self._soul = soul
        self._specs = specs
        self._served = served
        self._redact = redact
        self.node = ToolNode(
            [spec.tool for spec in specs], awrap_tool_call=self._guard, handle_tool_errors=False
        )

    def offered(self) -> dict[str, ToolSpec]:
        turn = current_turn()
        served = [ToolSpec(t, "custom", server) for server, tools in self._served().items() for t in tools]
        return {
            spec.tool.name: spec
            for spec in [*self._specs, *served]
            if spec.available(turn) and (turn.person.admin or not spec.matches(self._soul.admin_only))
        }

    def _needs_approval(self, spec: ToolSpec) -> bool:
        marks = spec.tool.metadata or {}
        if marks.get(PLACEHOLDER):
            return False
        may_write = bool(spec.server) and not marks.get(READ_ONLY)
        return spec.matches(self._soul.needs_approval) or (may_write and self._soul.approve_mcp_writes)

    async def _guard(self, request: ToolCallRequest, run: Run) -> ToolMessage:
        call, offered = request.tool_call, self.offered()
        spec = offered.get(call["name"])
        try:
            if not spec:
                raise ToolException(
                    f"There is no such tool for this person. Yours: {', '.join(offered) or 'none'}."
                )
            _check_call(call, spec, request.state["messages"])
            if self._needs_approval(spec):
                await request_approval(call, self._soul.approvers, resumable=spec.kind == "soul")
        except ToolException as error:
            refusal = _error(call, self._redact(str(error)))
            await record_refusal(call, refusal, built_in=spec is not None and spec.kind == "built-in")
            return refusal

        report(activity(call, spec.kind))
        if spec.kind == "soul":
            # The task is recorded where it is assigned, as it is in a group.
            return await self._run(spec, request, run)
        async with tool_step(call, built_in=spec.kind == "built-in") as step:
            result = await self._use(spec, request, run)
            step.ended_with(result)
        return result

    async def _use(self, spec: ToolSpec, request: ToolCallRequest, run: Run) -> ToolMessage:
        """Run a tool, and keep what the fetch guard and the evidence check need to know of the call."""
        call, turn = request.tool_call, current_turn()
        if spec.kind == "custom":
            await record_arguments(call["args"], turn)
        elif call["name"] in CHANGE_FILES:
            await record_attachments(turn)
        result = await self._run(spec, request, run)
        succeeded = result.status == "success"
        if _brings_untrusted_text(spec, succeeded):
            await mark_untrusted(turn)
        if spec.kind == "custom" and succeeded:
            await turn.ledger.add(ToolOutput(call["name"], str(result.content)))
        return result

    async def _run(self, spec: ToolSpec, request: ToolCallRequest, run: Run) -> ToolMessage:
        """Run the tool, and give its result or its exception as text that holds no secret."""
        call, turn = request.tool_call, current_turn()
        try:
            if spec.kind == "soul":
                result = await run(request)
            else:
                with working_on(replace(turn, ledger=redacting(turn.ledger, self._redact)), current_job()):
                    # ToolNode would put its own object in any argument that is named `runtime`.
                    result = await (spec.tool.ainvoke(call) if spec.kind == "custom" else run(request))
        except (GraphBubbleUp, ModelUnavailable):
            raise
        except ToolException as error:
            return _error(call, clipped(self._redact(str(error)), ERROR_CHARACTERS))
        except Exception as error:
            log.warning("the tool %s of %s failed", call["name"], self._soul.name, exc_info=True)
            return _error(call, clipped(self._redact(f"{type(error).__name__}: {error}"), ERROR_CHARACTERS))
        if not isinstance(result, ToolMessage):
            return _error(call, "The tool returned no text.")
        text = self._redact(storable(str(result.text)))
        if not text.strip():
            text = (
                "(The tool returned nothing.)"
                if result.status == "success"
                else "Error: the tool gave no reason."
            )
        result.content = text
        if spec.kind == "custom":
            result.content, result.artifact = clipped(text, OUTPUT_CHARACTERS), None
        return result


def _check_call(call: ToolCall, spec: ToolSpec, messages: Sequence[Any]) -> None:
    """Raise `ToolException` for a call too many, and for a search, page or task that has succeeded already."""
    *before, step = since_request(messages)
    ids = [other["id"] for other in step.tool_calls] if isinstance(step, AIMessage) else []
    if call["id"] in ids[CALLS_A_STEP:]:
        raise ToolException(f"One step may make {CALLS_A_STEP} calls. Make this one in a later step.")
    if call["name"] in WEB_TOOLS or spec.kind == "soul":
        answered = {m.tool_call_id for m in before if isinstance(m, ToolMessage) and m.status == "success"}
        for earlier in (other for m in before if isinstance(m, AIMessage) for other in m.tool_calls):
            same = earlier["name"] == call["name"] and earlier["args"] == call["args"]
            if same and earlier["id"] in answered:
                raise ToolException(
                    "You made this very call already. Use its result above, or try something else."
                )


def _brings_untrusted_text(spec: ToolSpec, succeeded: bool) -> bool:
    """The web and chat tools' errors quote nobody."""
    if spec.kind == "custom":
        return True
    return succeeded if spec.tool.name in WEB_TOOLS | CHAT_TOOLS else spec.tool.name not in READ_NOTHING


def _error(call: ToolCall, text: str) -> ToolMessage:
    return ToolMessage(f"Error: {text}", name=call["name"], tool_call_id=call["id"], status="error")
