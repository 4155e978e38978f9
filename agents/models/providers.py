"""LangChain's chat model for each provider. A provider's package is imported only when it is used."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, Self

import httpx
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from agents.models.config import ModelConfig
from agents.models.transport import Transport, parse


def chat_model(
    name: str, temperature: float | None, config: ModelConfig, transport: Transport
) -> BaseChatModel:
    """A client with no retries and no time-out of its own: `Models` has both."""
    provider, _, model = name.partition(":")
    url, key = config.url(provider), config.key(provider)
    headers = {"Authorization": f"Bearer {key}"} if key else {}

    if provider == "openrouter":
        from langchain_openrouter import ChatOpenRouter

        http = httpx.AsyncClient(
            base_url=url, headers=headers | {"X-Title": "threadcrew"}, transport=transport
        )
        return ChatOpenRouter(
            model=model, temperature=temperature, api_key=SecretStr(key or ""), client=_OpenRouter(http)
        )

    if provider == "ollama":
        from langchain_ollama import ChatOllama

        return ChatOllama(
            model=model,
            temperature=temperature,
            base_url=url,
            # Ollama's own default is as small as 4,096 tokens, and it cuts a longer prompt silently.
            num_ctx=config.context_tokens,
            async_client_kwargs={"transport": transport, "headers": headers},
        )

    from langchain_openai import ChatOpenAI

    class QuickChatOpenAI(ChatOpenAI):
        def _get_request_payload(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
            """The SDK walks each message and tool by its type hints, but sends `extra_body` as it is."""
            payload = super()._get_request_payload(*args, **kwargs)
            if "messages" not in payload:
                return payload
            bulk = {key: payload.pop(key) for key in ("messages", "tools") if key in payload}
            return payload | {"messages": [], "extra_body": bulk}

        def _convert_chunk_to_generation_chunk(self, chunk: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
            """LangChain drops a gateway's cost from a stream. In a list, it survives being sent twice."""
            piece = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
            if piece and (cost := (chunk.get("usage") or {}).get("cost")) is not None:
                piece.message.response_metadata["costs"] = [cost]
            return piece

    return QuickChatOpenAI(
        model=model,
        temperature=temperature,
        base_url=url,
        api_key=SecretStr(key or "none"),
        http_async_client=httpx.AsyncClient(transport=transport),
        http_socket_options=(),
        max_retries=0,
        stream_usage=True,
        stream_chunk_timeout=None,
        use_responses_api=False if config.openai_url else None,
    )


@dataclass
class _OpenRouter:
    """Stands in for OpenRouter's SDK, which spends 50 ms of CPU on each call building pydantic classes."""

    http: httpx.AsyncClient

    @property
    def chat(self) -> Self:
        return self

    async def send_async(self, **body: Any) -> dict[str, Any] | AsyncIterator["_Event"]:
        if body["stream"]:
            return self._events(body)
        return parse((await self.http.post("chat/completions", json=body)).content)

    async def _events(self, body: dict[str, Any]) -> AsyncIterator["_Event"]:
        async with self.http.stream("POST", "chat/completions", json=body) as response:
            rest = b""
            # Not aiter_lines: it also splits at U+2028, which JSON leaves unescaped.
            async for piece in response.aiter_bytes():
                *lines, rest = (rest + piece).split(b"\n")
                for line in lines:
                    if line.startswith(b"data:") and line[5:].strip() != b"[DONE]":
                        yield _Event(parse(line[5:]))


@dataclass
class _Event:
    fields: dict[str, Any]

    def model_dump(self, **_: object) -> dict[str, Any]:
        return self.fields
