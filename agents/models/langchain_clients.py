"""The providers that are reached through LangChain's own clients. A package is imported only when it is used."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

import httpx
from langchain_core.exceptions import ContextOverflowError, ModelConnectionError, ModelTimeoutError
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables import Runnable
from pydantic import ValidationError

from agents.models.backoff import retry_after
from agents.models.calls import RawToolCall
from agents.models.completions import CONNECT_SECONDS
from agents.models.config import ModelConfig
from agents.models.faults import Fault, Kind, fault_from_status
from agents.models.messages import CACHE_MARK, outgoing_messages
from agents.models.reply import RawReply
from agents.models.request import Adaptation, Request
from agents.models.schemas import portable_tools
from agents.seam import SetupError
from agents.web.tls import system_certificates

_FINISH_KEYS = ("finish_reason", "done_reason", "stop_reason", "stopReason", "status")
_COPIES_OF_THE_REPLY = ("tool_calls", "function_call", "refusal", "parsed")


class LangChainClients:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._chats: dict[tuple[object, ...], BaseChatModel] = {}
        self._closers: list[Callable[[], Awaitable[None]]] = []

    def prepare(self, request: Request) -> BaseChatModel:
        """Return the chat model for this request. Raises `SetupError` if its package or settings are missing."""
        key = _chat_key(request)
        if key not in self._chats:
            try:
                self._chats[key] = self._build(request)
            # Each package has its own errors for a missing setting.
            except Exception as error:
                cause = self._config.redact(_first_cause(error))
                raise SetupError(f"The model {request.name} cannot be set up. {cause}") from error
        return self._chats[key]

    async def send(self, request: Request, reply: RawReply) -> None:
        """Fill in the reply as it streams. Raises `Fault`."""
        # A first use imports the package, which takes seconds.
        chat = self._chats.get(_chat_key(request)) or await asyncio.to_thread(self.prepare, request)
        messages = [_with_own_blocks(m) for m in outgoing_messages(request, self._config.redact)]
        try:
            model = _bind(chat, request, portable_tools(request.tools, self._config.redact))
            if Adaptation.NO_STREAM in request.adaptations:
                message = await model.ainvoke(messages)
                reply.add_text(message.text)
            else:
                message = await _stream(model, messages, reply)
        except Fault:
            raise
        # The SDKs share no base class, and a reply of an odd shape raises whatever their parsers trip over.
        except Exception as error:
            raise _fault_of(error) from error
        _read_message(message, reply)

    async def close(self) -> None:
        while self._closers:
            await self._closers.pop()()
        self._chats.clear()

    def _build(self, request: Request) -> BaseChatModel:
        """Build a client with no retries and no time-out of its own, since `Models` has both."""
        from langchain.chat_models import init_chat_model

        provider, config = request.provider, self._config
        options: dict[str, Any] = {
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
            "max_retries": 0,
        }
        if provider == "ollama":
            options = _ollama_options(request, config)
        elif provider in ("openai", "anthropic"):
            options |= {
                "base_url": config.url(provider),
                "api_key": config.key(provider) or "none",
                "http_async_client": self._http_client(provider),
            }
        elif provider == "azure_openai":
            options["stream_usage"] = True
        elif provider == "google_genai":
            # Google's SDK counts attempts, and takes 0 for its own default.
            options["max_retries"] = 1
        if provider == "openai" or Adaptation.RESPONSES_API in request.adaptations:
            # With nothing stored at OpenAI, reasoning comes back encrypted, to be sent again.
            options |= {"use_responses_api": True, "store": False}
            if not request.model.startswith(("gpt-3", "gpt-4")):
                options["include"] = ["reasoning.encrypted_content"]
        options = {name: value for name, value in options.items() if value is not None}
        if provider in ("openai", "anthropic"):
            options["stream_chunk_timeout"] = None
        chat: BaseChatModel = init_chat_model(request.model, model_provider=provider, **options)
        return chat

    def _http_client(self, provider: str) -> Any:
        client: Any
        if provider == "anthropic":
            import anthropic

            timeout = anthropic.Timeout(None, connect=CONNECT_SECONDS)
            client = anthropic.DefaultAsyncHttpxClient(verify=system_certificates(), timeout=timeout)
        else:
            import openai

            timeout = openai.Timeout(None, connect=CONNECT_SECONDS)
            client = openai.DefaultAsyncHttpxClient(verify=system_certificates(), timeout=timeout)
        self._closers.append(client.aclose)
        return client


def _chat_key(request: Request) -> tuple[object, ...]:
    return (
        request.name,
        request.temperature,
        request.max_tokens,
        Adaptation.RESPONSES_API in request.adaptations,
    )


def _ollama_options(request: Request, config: ModelConfig) -> dict[str, Any]:
    key = config.key("ollama")
    return {
        "base_url": config.url("ollama"),
        "temperature": request.temperature,
        "num_predict": request.max_tokens,
        # Ollama's own default is as small as 4,096 tokens, and it cuts a longer prompt silently.
        "num_ctx": config.context_tokens,
        "client_kwargs": {"verify": system_certificates()},
        "async_client_kwargs": {
            "headers": {"Authorization": f"Bearer {key}"} if key else {},
            "timeout": httpx.Timeout(None, connect=CONNECT_SECONDS),
            # ChatOllama has no way to close its client, so no idle connection is kept.
            "limits": httpx.Limits(max_connections=None, max_keepalive_connections=0),
            "event_hooks": {"response": [_raise_for_status]},
        },
    }


async def _raise_for_status(response: httpx.Response) -> None:
    """Ollama's own error does not carry `Retry-After`."""
    if response.is_error:
        await response.aread()
        wait = retry_after(response.headers.get("Retry-After"))
        raise fault_from_status(response.status_code, response.text, wait)


def _bind(
    chat: BaseChatModel, request: Request, tools: list[dict[str, Any]]
) -> Runnable[LanguageModelInput, AIMessage]:
    choice: Any = request.tool_choice
    if choice == "none" and request.provider == "ollama":
        # Ollama has no tool_choice. The one way to stop its calls is to offer no tools.
        return chat
    if choice == "none" and "anthropic" in request.provider:
        # As a string, it would be taken for the name of a tool.
        choice = {"type": "none"}
    elif choice == "none" and "bedrock" in request.provider:
        # Bedrock has no such choice, and refuses earlier calls with no tools. The prompt alone says to stop.
        choice = None
    model = chat.bind_tools(tools, tool_choice=choice) if tools else chat
    return model.bind(**CACHE_MARK) if request.provider == "anthropic" else model


async def _stream(
    model: Runnable[LanguageModelInput, AIMessage], messages: Sequence[BaseMessage], reply: RawReply
) -> AIMessage:
    chunks = []
    async for chunk in model.astream(messages):
        reply.add_text(chunk.text)
        if not isinstance(chunk, AIMessageChunk):
            # A client that cannot stream gives its whole reply at once.
            return chunk
        chunks.append(chunk)
        reply.characters += sum(len(call["args"] or "") for call in chunk.tool_call_chunks)
        reply.characters += sum(len(b.get("thinking", "")) for b in chunk.content if isinstance(b, dict))
    return add_ai_message_chunks(*chunks)


def _read_message(message: AIMessage, reply: RawReply) -> None:
    facts = message.response_metadata
    reply.finish_reason = next((str(facts[key]) for key in _FINISH_KEYS if facts.get(key)), "")
    if facts.get("done") and not reply.finish_reason:
        reply.finish_reason = "stop"
    reply.usage = message.usage_metadata
    blocks = message.content if isinstance(message.content, list) else []
    refusals = [block["refusal"] for block in blocks if isinstance(block, dict) and "refusal" in block]
    reply.add_text("".join(refusals) or message.additional_kwargs.get("refusal") or "")

    # A streamed message's own `tool_calls` hold a guess at what half-written JSON meant.
    calls: Sequence[Mapping[str, Any]] = [*message.tool_calls, *message.invalid_tool_calls]
    if isinstance(message, AIMessageChunk):
        calls = message.tool_call_chunks
    reply.calls = [RawToolCall(call["name"] or "", call["args"], call["id"]) for call in calls]
    reply.opaque = {k: v for k, v in message.additional_kwargs.items() if k not in _COPIES_OF_THE_REPLY}
    if blocks:
        reply.opaque["blocks"] = blocks
    if reply.opaque:
        reply.opaque["model_provider"] = facts.get("model_provider")


def _with_own_blocks(message: BaseMessage) -> BaseMessage:
    """Give a reply back the content that its client made, where signed reasoning has its place among the calls."""
    if not message.additional_kwargs:
        return message
    opaque = dict(message.additional_kwargs)
    content = opaque.pop("blocks", message.content)
    metadata = {"model_provider": opaque.pop("model_provider", None)}
    return message.model_copy(
        update={"content": content, "additional_kwargs": opaque, "response_metadata": metadata}
    )


def _fault_of(error: Exception) -> Fault:
    if isinstance(error, ContextOverflowError):
        return Fault(Kind.TOO_LONG, detail=str(error))
    if isinstance(error, ModelTimeoutError):
        return Fault(Kind.SLOW)
    if isinstance(error, ModelConnectionError | ConnectionError | httpx.ConnectError | httpx.ConnectTimeout):
        return Fault(Kind.UNREACHABLE)
    for source in (error, error.__cause__):
        response = getattr(source, "response", None)
        # OpenAI's and Anthropic's SDKs say `status_code`, Google's says `code`, and boto3's has a dict.
        status = getattr(source, "status_code", None) or getattr(source, "code", None)
        if isinstance(response, dict):
            status = response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        if isinstance(status, int) and status >= 400:
            wait = retry_after(getattr(response, "headers", {}).get("Retry-After"))
            return fault_from_status(status, str(error), wait)
    kind = fault_from_status(502, str(error)).kind
    return Fault(Kind.BROKEN if kind is Kind.DOWN else kind, detail=str(error))


def _first_cause(error: Exception) -> str:
    """A validation error's own text quotes its input, which can hold a key."""
    return str(error.errors()[0]["msg"] if isinstance(error, ValidationError) else error)
