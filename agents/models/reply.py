"""One attempt: send the request, and make a clean message of what comes back."""

import asyncio
import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, UsageMetadata
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.messages.utils import count_tokens_approximately

from agents.models.calls import Written, calls_as_text, calls_in_block, mended
from agents.models.faults import Fault, Kind, refusal
from agents.models.request import Request
from agents.models.text import marked_as_cut, split_reply, storable

PREVIEW_SECONDS = 0.1
_REASONING = ("reasoning_details", "reasoning_content")


async def receive(
    chat: BaseChatModel, request: Request, timeout: float, on_text: Callable[[str], None] | None
) -> AIMessage:
    """The reply as the provider's client gives it. Raises `Fault`."""
    prompt, options = request.prompt(), request.options()
    try:
        async with asyncio.timeout(timeout):
            if on_text is None:
                return await chat.ainvoke(prompt, stream=False, **options)
            chunks: list[AIMessageChunk] = []
            pieces: list[str] = []
            due = 0.0
            async for chunk in chat.astream(prompt, **options):
                chunks.append(chunk)
                pieces.append(chunk.text)
                if pieces[-1] and time.monotonic() >= due and (shown := _preview("".join(pieces))):
                    on_text(shown)
                    due = time.monotonic() + PREVIEW_SECONDS
            reply = add_ai_message_chunks(*chunks)
    except TimeoutError as error:
        raise Fault(Kind.SLOW) from error
    except Fault:
        raise
    # The SDKs share no base class, and a reply of an odd shape raises whatever their parsers trip over.
    except Exception as error:
        if isinstance(error.__cause__, Fault):
            raise error.__cause__ from None
        kind = refusal(502, str(error)).kind
        raise Fault(Kind.BROKEN if kind is Kind.DOWN else kind, detail=str(error)) from error
    if not _ending(reply):
        raise Fault(Kind.BROKEN)
    return reply


def tokens(reply: AIMessage, request: Request) -> UsageMetadata:
    """The provider's count, or an estimate where it gives none."""
    if reply.usage_metadata and reply.usage_metadata["total_tokens"]:
        return reply.usage_metadata
    read = count_tokens_approximately(request.messages) + len(json.dumps(list(request.tools))) // 4
    written = count_tokens_approximately([reply])
    return UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)


def tidied(reply: AIMessage, request: Request) -> AIMessage:
    """Raises `Fault` if nothing of use is left."""
    ending = _ending(reply)
    if "error" in ending:
        raise Fault(Kind.BROKEN)
    cut = any(reason in ending for reason in ("length", "max_tokens", "content_filter", "incomplete"))
    tools = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in request.tools}
    text, blocks = split_reply(storable(reply.text or reply.additional_kwargs.get("refusal") or ""))

    calls = _written_calls(reply)
    if not calls and tools and request.tool_choice != "none":
        calls = [call for block in blocks for call in calls_in_block(block)]
        if not calls and (calls := calls_as_text(text, tools)):
            text = ""
    if not calls and not text:
        raise Fault(Kind.FILTERED if "content_filter" in ending else Kind.EMPTY)
    if cut and calls:
        calls[-1] = replace(calls[-1], cut=True)
    elif cut:
        text = marked_as_cut(text)

    earlier = (message.tool_calls for message in request.messages if isinstance(message, AIMessage))
    return AIMessage(
        content=text,
        tool_calls=mended(calls, tools, (call["id"] or "" for made in earlier for call in made)),
        additional_kwargs={key: value for key, value in reply.additional_kwargs.items() if key in _REASONING},
        response_metadata={"model_name": request.name, "cut_off": cut},
        usage_metadata=tokens(reply, request),
    )


def _ending(reply: AIMessage) -> str:
    facts = reply.response_metadata
    ending = facts.get("finish_reason") or facts.get("done_reason") or facts.get("status")
    return str(ending or ("stop" if facts.get("done") else ""))


def _written_calls(reply: AIMessage) -> list[Written]:
    # A streamed message's own `tool_calls` hold a guess at what half-written JSON meant.
    whole = [*reply.tool_calls, *reply.invalid_tool_calls]
    calls: Sequence[Mapping[str, Any]] = (
        reply.tool_call_chunks if isinstance(reply, AIMessageChunk) else whole
    )
    return [Written(call["name"] or "", call["args"], call["id"]) for call in calls]


def _preview(text: str) -> str:
    shown = split_reply(storable(text))[0]
    if shown.startswith(("{", "[{", "[TOOL", "```json")):
        return ""
    half_a_tag = shown.rfind("<", max(len(shown) - len("</tool_response"), 0))
    return shown if half_a_tag < 0 or ">" in shown[half_a_tag:] else shown[:half_a_tag].rstrip()
