"""The spans of agents, model calls and tools, named by OpenTelemetry's semantic conventions for generative AI."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langgraph.errors import GraphBubbleUp

from agents.context import current_job, current_turn
from agents.models.faults import Fault
from agents.models.reply import RawReply, token_usage
from agents.models.request import Request
from agents.seam import Drained, Failure, Outcome, Turn, Usage
from agents.telemetry import export

if TYPE_CHECKING:
    from opentelemetry import trace

Team = TypeVar("Team")

_PROVIDERS = {
    "azure_openai": "azure.ai.openai",
    "azure_ai": "azure.ai.inference",
    "bedrock": "aws.bedrock",
    "bedrock_converse": "aws.bedrock",
    "anthropic_bedrock": "aws.bedrock",
    "google_genai": "gcp.gemini",
    "google_vertexai": "gcp.vertex_ai",
    "google_anthropic_vertex": "gcp.vertex_ai",
    "ibm": "ibm.watsonx.ai",
    "mistralai": "mistral_ai",
    "xai": "x_ai",
}
"""The conventions' names for providers, where they are not LangChain's."""
_ROLES = {"human": "user", "ai": "assistant"}


class Span:
    """A span that is being recorded. While spans are off, or if it was not sampled, it does nothing."""

    def __init__(self, span: "trace.Span | None" = None) -> None:
        self._span = span if span and span.is_recording() else None

    def __bool__(self) -> bool:
        return self._span is not None

    def set(self, attributes: Mapping[str, Any]) -> None:
        if self._span:
            self._span.set_attributes({key: value for key, value in attributes.items() if value is not None})

    def set_content(self, key: str, content: Callable[[], object]) -> None:
        """Add text that people, pages or models wrote, if the operator has asked for that."""
        if self._span and export.active and export.active.with_content:
            value = content()
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
            self.set({key: export.active.redact(text).encode(errors="replace").decode()})

    def name_agent(self, soul: str) -> None:
        if self._span:
            self._span.update_name(f"invoke_agent {soul}")
            self.set({"gen_ai.agent.name": soul})

    def fail(self, kind: str) -> None:
        """An error's own text often quotes its input, so only its kind is given."""
        if self._span:
            from opentelemetry.trace import StatusCode

            self._span.set_status(StatusCode.ERROR)
            self.set({"error.type": kind})


OFF = Span()
_agent: ContextVar[Span] = ContextVar("agent_span", default=OFF)


@contextmanager
def _span(operation: str, target: str, turn: Turn) -> Iterator[Span]:
    if not export.active:
        yield OFF
        return
    from opentelemetry.trace import SpanKind

    with export.active.tracer.start_as_current_span(
        f"{operation} {target}".strip(),
        kind=SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL,
        attributes={
            "gen_ai.operation.name": operation,
            "gen_ai.conversation.id": turn.thread_id,
            "threadcrew.turn.id": turn.id,
        },
        record_exception=False,
        set_status_on_exception=False,
    ) as started:
        span = Span(started)
        try:
            yield span
        except (GraphBubbleUp, Drained):
            span.set({"threadcrew.outcome": "paused"})
            raise
        except asyncio.CancelledError:
            span.set({"threadcrew.outcome": "stopped"})
            raise
        except Exception as error:
            span.fail(error.kind.name.lower() if isinstance(error, Fault) else type(error).__name__)
            raise


@contextmanager
def agent_span(turn: Turn, soul: str = "") -> Iterator[Span]:
    with _span("invoke_agent", soul, turn) as span:
        # The conventions require a provider. The soul's first model call puts the real one here.
        span.set({"gen_ai.agent.name": soul or None, "gen_ai.provider.name": "threadcrew"})
        token = _agent.set(span)
        try:
            yield span
        finally:
            _agent.reset(token)


def with_turn_span(
    run: Callable[[Team, Turn], Awaitable[Outcome]],
) -> Callable[[Team, Turn], Coroutine[Any, Any, Outcome]]:
    """Give each run of a turn a root span. It is named once `name_lead` says which soul leads."""

    @wraps(run)
    async def traced(team: Team, turn: Turn) -> Outcome:
        with agent_span(turn) as span:
            span.set({"threadcrew.turn.cause": turn.cause, "threadcrew.turn.resumed": turn.resumed})
            span.set_content("gen_ai.input.messages", lambda: [_said("user", r.text) for r in turn.request])
            outcome = await run(team, turn)
            span.set({"threadcrew.outcome": type(outcome).__name__.lower()})
            if text := getattr(outcome, "text", ""):
                answer = {**_said("assistant", text), "finish_reason": "stop"}
                span.set_content("gen_ai.output.messages", lambda: [answer])
            if isinstance(outcome, Failure):
                span.fail("failure")
            return outcome

    return traced


def name_lead(soul: str) -> None:
    _agent.get().name_agent(soul)


@contextmanager
def tool_span(call: ToolCall) -> Iterator[Span]:
    with _span("execute_tool", call["name"], current_turn()) as span:
        span.set(
            {
                "gen_ai.tool.name": call["name"],
                "gen_ai.tool.call.id": call["id"],
                "gen_ai.tool.type": "function",
                "gen_ai.agent.name": current_job().soul,
            }
        )
        span.set_content("gen_ai.tool.call.arguments", lambda: call["args"])
        yield span


@contextmanager
def model_span(request: Request) -> Iterator[Span]:
    with _span("chat", request.model, current_turn()) as span:
        provider = {"gen_ai.provider.name": _PROVIDERS.get(request.provider, request.provider)}
        _agent.get().set(provider)
        span.set(
            {
                **provider,
                "gen_ai.request.model": request.model,
                "gen_ai.request.max_tokens": request.max_tokens,
                "gen_ai.request.temperature": request.temperature,
                "gen_ai.agent.name": current_job().soul,
            }
        )
        span.set_content("gen_ai.input.messages", lambda: list(map(_message, request.messages)))
        yield span


def note_usage(span: Span, request: Request, reply: RawReply, usage: Usage) -> None:
    if not span:
        return
    cached = token_usage(reply, request).get("input_token_details", {})
    span.set(
        {
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": cached.get("cache_read"),
            "gen_ai.usage.cache_creation.input_tokens": cached.get("cache_creation"),
            "gen_ai.response.finish_reasons": [reply.finish_reason] if reply.finish_reason else None,
            "threadcrew.cost": usage.cost,
        }
    )


def note_reply(span: Span, reply: AIMessage) -> None:
    reason = "tool_call" if reply.tool_calls else "stop"
    span.set_content("gen_ai.output.messages", lambda: [{**_message(reply), "finish_reason": reason}])


def _said(role: str, text: str) -> dict[str, Any]:
    return {"role": role, "parts": [{"type": "text", "content": text}] if text else []}


def _message(message: BaseMessage) -> dict[str, Any]:
    """Return a message in the conventions' JSON form, without its pictures."""
    if isinstance(message, ToolMessage):
        result = {"type": "tool_call_response", "id": message.tool_call_id, "response": str(message.text)}
        return {"role": "tool", "parts": [result]}
    said = _said(_ROLES.get(message.type, message.type), str(message.text))
    calls: Sequence[ToolCall] = message.tool_calls if isinstance(message, AIMessage) else ()
    for call in calls:
        said["parts"].append(
            {"type": "tool_call", "id": call["id"], "name": call["name"], "arguments": call["args"]}
        )
    return said
