"""A client for the Chat Completions API, which OpenRouter and the OpenAI-compatible servers speak.

LangChain's clients for it lose or garble reasoning, and spend far more CPU on each call and at start-up.
tests/models/test_stock_clients.py holds this one to their results on the same streams.
"""

import json
from collections.abc import AsyncIterator, Sequence
from typing import Any
from urllib.request import getproxies

import aiohttp
from langchain_core.callbacks import AsyncCallbackManagerForLLMRun
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables.config import ensure_config, get_async_callback_manager_for_config

from agents.models.backoff import retry_after
from agents.models.completion_events import EventReader
from agents.models.config import ModelConfig
from agents.models.faults import Fault, Kind, fault_from_status
from agents.models.messages import CACHE_MARK, outgoing_messages
from agents.models.reply import RawReply
from agents.models.request import Adaptation, Request
from agents.models.schemas import portable_tools
from agents.web.tls import system_certificates

CONNECT_SECONDS = 15
_ROLES = {"system": "system", "human": "user", "ai": "assistant", "tool": "tool"}
_OPAQUE_FIELDS = ("reasoning_details", "reasoning_content", "reasoning", "thinking_blocks", "extra_content")
# Google documents this value for a call that another model made.
_PLACEHOLDER_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class CompletionsClient:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._session: aiohttp.ClientSession | None = None

    async def send(self, request: Request, reply: RawReply) -> None:
        """Fill in the reply as it streams. Raises `Fault`."""
        messages = outgoing_messages(request, self._config.redact)
        body = _body(request, messages, portable_tools(request.tools, self._config.redact))
        trace = await _start_trace(request, messages, body)
        try:
            await self._post(request.provider, body, reply)
        except BaseException as error:
            if trace:
                await trace.on_llm_error(error)
            raise
        if trace:
            calls = [{"name": call.name, "arguments": call.arguments} for call in reply.calls]
            message = AIMessage(reply.text, additional_kwargs={"calls": calls}, usage_metadata=reply.usage)
            await trace.on_llm_end(LLMResult(generations=[[ChatGeneration(message=message)]]))

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def _post(self, provider: str, body: dict[str, Any], reply: RawReply) -> None:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=system_certificates()),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            # Looking for a proxy costs a thread hop on each request.
            trust_env=bool(getproxies().keys() & {"http", "https"}),
        )
        headers = {"User-Agent": "threadcrew"}
        if key := self._config.key(provider):
            headers["Authorization"] = f"Bearer {key}"
        if provider == "openrouter":
            headers["X-Title"] = "threadcrew"
        url = f"{self._config.url(provider)}/chat/completions"
        try:
            # Leaving this block early closes the connection, which is how a provider learns to stop writing.
            async with self._session.post(url, json=body, headers=headers) as response:
                if not response.ok:
                    wait = retry_after(response.headers.get("Retry-After"))
                    raise fault_from_status(response.status, await response.text(errors="replace"), wait)
                await _read_events(response, reply)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Fault(Kind.UNREACHABLE) from error
        except (aiohttp.ClientError, OSError) as error:
            raise Fault(Kind.BROKEN) from error
        # These come of a body that is not JSON, or is JSON of another shape.
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise Fault(Kind.BROKEN) from error


async def _read_events(response: aiohttp.ClientResponse, reply: RawReply) -> None:
    """Go by the body and not by its declared type, since some servers ignore `stream` or mislabel a stream."""
    reader = EventReader(reply)
    streamed = False
    other_lines = []
    async for line in _lines(response):
        if not line.startswith(b"data:"):
            if not streamed and not line.startswith(b":"):
                other_lines.append(line)
            continue
        streamed = True
        data = line.removeprefix(b"data:").strip()
        if data == b"[DONE]":
            reply.finish_reason = reply.finish_reason or "stop"
        elif data:
            reader.read(json.loads(data))
    if not streamed:
        reader.read(json.loads(b"\n".join(other_lines)))
    reader.finish()


async def _lines(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """aiohttp's own line reader refuses a line past its buffer, and a call's arguments can come in one."""
    unfinished = b""
    async for piece in response.content.iter_any():
        *lines, unfinished = (unfinished + piece).split(b"\n")
        for line in lines:
            yield line
    yield unfinished


def _body(request: Request, messages: Sequence[BaseMessage], tools: list[dict[str, Any]]) -> dict[str, Any]:
    stream = Adaptation.NO_STREAM not in request.adaptations
    body: dict[str, Any] = {
        "model": request.model,
        "messages": [_wire_message(message, request) for message in messages],
        "stream": stream,
    }
    if stream and Adaptation.NO_STREAM_OPTIONS not in request.adaptations:
        body["stream_options"] = {"include_usage": True}
    if request.temperature is not None:
        body["temperature"] = request.temperature
    if request.max_tokens:
        renamed = Adaptation.MAX_COMPLETION_TOKENS in request.adaptations
        body["max_completion_tokens" if renamed else "max_tokens"] = request.max_tokens
    if tools:
        body["tools"] = tools
    if tools and request.tool_choice:
        choice = "required" if request.tool_choice == "any" else request.tool_choice
        named = {"type": "function", "function": {"name": choice}}
        body["tool_choice"] = choice if choice in ("auto", "none", "required") else named
    if request.name.startswith("openrouter:anthropic/"):
        # The mark on the request as a whole caches the conversation so far, for the job's next step.
        body |= CACHE_MARK
    return body


def _wire_message(message: BaseMessage, request: Request) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": _ROLES[message.type], "content": message.content}
    if isinstance(message, ToolMessage):
        wire["tool_call_id"] = message.tool_call_id
    if not isinstance(message, AIMessage):
        return wire
    opaque = message.additional_kwargs
    wire |= {key: opaque[key] for key in _OPAQUE_FIELDS if key in opaque}
    if Adaptation.EMPTY_REASONING in request.adaptations:
        wire.setdefault("reasoning_content", "")
    if message.tool_calls:
        wire["content"] = message.content or None
        wire["tool_calls"] = [
            {
                "id": call["id"],
                "type": "function",
                "function": {"name": call["name"], "arguments": json.dumps(call["args"], ensure_ascii=False)},
                **opaque.get("call_fields", {}).get(call["id"], {}),
            }
            for call in message.tool_calls
        ]
        if Adaptation.PLACEHOLDER_SIGNATURE in request.adaptations:
            wire["tool_calls"][0].setdefault("extra_content", _PLACEHOLDER_SIGNATURE)
    return wire


async def _start_trace(
    request: Request, messages: list[BaseMessage], body: dict[str, Any]
) -> AsyncCallbackManagerForLLMRun | None:
    """Tell LangSmith and Studio of the call, as a LangChain chat model would."""
    manager = get_async_callback_manager_for_config(ensure_config())
    if not manager.handlers:
        return None
    manager.add_metadata({"ls_provider": request.provider, "ls_model_name": request.model}, inherit=False)
    options = {key: value for key, value in body.items() if key != "messages"}
    [run] = await manager.on_chat_model_start({}, [messages], name=request.name, invocation_params=options)
    return run
