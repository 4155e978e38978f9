"""One soul's tools: which of them this person's turn may see, and the guard around each call."""

import logging
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from agents.context import current_turn, report
from agents.graph.asking import refusal
from agents.graph.prompt import clipped
from agents.graph.work import since_request
from agents.redaction import Redactor
from agents.seam import ModelUnavailable, Step, ToolOutput, Turn
from agents.souls.soul import Soul

log = logging.getLogger(__name__)

CALLS_A_STEP = 16
OUTPUT_CHARACTERS = 30_000
SAME_EACH_TIME = {"web_search", "read_page"}
DOING = {
    "ask_user": ("asking", ""),
    "web_search": ("searching for", "query"),
    "read_page": ("reading", "url"),
    "execute": ("running", "command"),
    "write_file": ("writing", "file_path"),
    "edit_file": ("editing", "file_path"),
}


@dataclass(frozen=True)
class ToolSpec:
    tool: BaseTool
    kind: Literal["built-in", "soul", "custom"]
    server: str = ""
    available: Callable[[Turn], bool] = lambda _turn: True

    @cached_property
    def schema(self) -> dict[str, Any]:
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
            [spec.tool for spec in specs], awrap_tool_call=self._guard, handle_tool_errors=self._failed
        )

    def offered(self) -> dict[str, ToolSpec]:
        turn = current_turn()
        served = [ToolSpec(t, "custom", server) for server, tools in self._served().items() for t in tools]
        return {
            spec.tool.name: spec
            for spec in [*self._specs, *served]
            if spec.available(turn) and (turn.person.admin or not spec.matches(self._soul.admin_only))
        }

    async def _guard(
        self,
        request: ToolCallRequest,
        run: Callable[[ToolCallRequest], Awaitable[ToolMessage | Command[Any]]],
    ) -> ToolMessage | Command[Any]:
        call, offered = request.tool_call, self.offered()
        if not (spec := offered.get(call["name"])):
            return _error(
                call, f"There is no such tool for this person. Yours: {', '.join(offered) or 'none'}."
            )
        objection = _objection(call, spec, request.state["messages"])
        if not objection and spec.matches(self._soul.needs_approval):
            objection = await refusal(call, resumable=spec.kind == "soul")
        if objection:
            return _error(call, objection)

        report(_doing(call, spec))
        started = time.monotonic()
        # ToolNode would put its own object in any argument that is named `runtime`.
        result = await (spec.tool.ainvoke(call) if spec.kind == "custom" else run(request))
        if not isinstance(result, ToolMessage):
            return _error(call, "The tool returned no text.")
        if spec.kind == "custom":
            result.content, result.artifact = clipped(self._redact(str(result.text)), OUTPUT_CHARACTERS), None
            if result.status == "success":
                await current_turn().ledger.add(ToolOutput(call["name"], result.content))
        if spec.kind != "soul":
            seconds = time.monotonic() - started
            current_turn().report(Step(self._soul.name, call["name"], seconds, result.status == "success"))
        return result

    def _failed(self, error: Exception) -> str:
        if isinstance(error, ModelUnavailable):
            raise error
        log.warning("a tool of %s failed with %s", self._soul.name, type(error).__name__)
        return clipped(self._redact(f"Error: {type(error).__name__}: {error}"), 2000)


def _objection(call: ToolCall, spec: ToolSpec, messages: Sequence[Any]) -> str | None:
    *before, step = since_request(messages)
    if (
        isinstance(step, AIMessage)
        and [other["id"] for other in step.tool_calls].index(call["id"]) >= CALLS_A_STEP
    ):
        return f"One step may make {CALLS_A_STEP} calls. Make this one in a later step."
    if call["name"] in SAME_EACH_TIME or spec.kind == "soul":
        answered = {m.tool_call_id for m in before if isinstance(m, ToolMessage) and m.status == "success"}
        for earlier in (other for m in before if isinstance(m, AIMessage) for other in m.tool_calls):
            if earlier["id"] in answered and (earlier["name"], earlier["args"]) == (
                call["name"],
                call["args"],
            ):
                return "You made this very call already. Use its result above, or try something else."
    return None


def _doing(call: ToolCall, spec: ToolSpec) -> str:
    if spec.kind == "soul":
        return f"waiting for {call['name']}"
    verb, argument = DOING.get(call["name"], (f"using {call['name']}", ""))
    return f"{verb} {call['args'].get(argument, '')}".strip()


def _error(call: ToolCall, text: str) -> ToolMessage:
    return ToolMessage(f"Error: {text}", name=call["name"], tool_call_id=call["id"], status="error")
