"""One connection pool under every provider's client. It turns each failure on the wire into a `Fault`."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.request import getproxies

import aiohttp
import httpx

from agents.models.backoff import retry_after
from agents.models.faults import Fault, Kind, refusal, reported

CONNECT_SECONDS = 15
_ASKS_FOR_STREAM = re.compile(rb'"stream": ?true')
_SET_BY_AIOHTTP = ("host", "accept-encoding", "connection", "content-length")


class Transport(httpx.AsyncBaseTransport):
    """Runs on aiohttp, because httpx's own pool looks through all its connections for each request."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            # Looking for a proxy costs a thread hop on each request.
            trust_env=bool(getproxies().keys() & {"http", "https"}),
        )
        sent = await request.aread()
        headers = {name: value for name, value in request.headers.items() if name not in _SET_BY_AIOHTTP}
        with _wire_faults():
            response = await self._session.request(
                request.method, str(request.url), data=sent, headers=headers
            )
            if response.ok and response.content_type in ("text/event-stream", "application/x-ndjson"):
                kind = {"content-type": response.content_type}
                return httpx.Response(200, headers=kind, stream=_Stream(response))
            body = await response.read()
        if not response.ok:
            wait = retry_after(response.headers.get("Retry-After"))
            raise refusal(response.status, body.decode(errors="replace"), wait)
        if body.lstrip().startswith((b"data:", b":")):
            return httpx.Response(200, headers={"content-type": "text/event-stream"}, content=body)
        if request.url.path.endswith("/chat/completions"):
            reply = _regular(parse(body))
            if _ASKS_FOR_STREAM.search(sent):
                return _as_stream(reply)
            body = json.dumps(reply).encode()
        return httpx.Response(200, headers={"content-type": "application/json"}, content=body)

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None


class _Stream(httpx.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _wire_faults():
            async with self._response:
                async for piece in self._response.content.iter_any():
                    yield piece

    async def aclose(self) -> None:
        self._response.release()


@contextmanager
def _wire_faults() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        raise Fault(Kind.UNREACHABLE) from error
    except (aiohttp.ClientError, OSError) as error:
        raise Fault(Kind.BROKEN) from error


def parse(body: str | bytes) -> dict[str, Any]:
    """A reply, or one event of a streamed reply."""
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Fault(Kind.BROKEN) from error
    if not isinstance(reply, dict):
        raise Fault(Kind.BROKEN)
    if reply.get("error"):
        raise reported(reply["error"])
    return reply


def _regular(reply: dict[str, Any]) -> dict[str, Any]:
    """Fill in what lax servers leave out, and put arguments in the one form that LangChain takes."""
    for choice in reply["choices"]:
        choice["finish_reason"] = choice.get("finish_reason") or "stop"
        choice["message"]["role"] = "assistant"
        for index, call in enumerate(choice["message"].get("tool_calls") or ()):
            call["index"] = index
            call["function"]["arguments"] = _object_or_bad_json(call["function"].get("arguments"))
    return reply


def _object_or_bad_json(arguments: Any) -> str:
    """LangChain hands on bad JSON for repair, but fails the whole reply on good JSON that is no object."""
    with suppress(ValueError):
        while isinstance(arguments, str) and not arguments.startswith("{"):
            arguments = json.loads(arguments)
    if isinstance(arguments, str):
        return arguments
    return json.dumps(arguments or {}) if isinstance(arguments, dict | None) else "not an object"


def _as_stream(reply: dict[str, Any]) -> httpx.Response:
    """Some servers ignore `stream`. Their reply is paid for, so it is passed on as a stream of one event."""
    for choice in reply["choices"]:
        choice["delta"] = choice.pop("message")
    events = f"data: {json.dumps(reply | {'object': 'chat.completion.chunk'})}\n\ndata: [DONE]\n\n"
    return httpx.Response(200, headers={"content-type": "text/event-stream"}, text=events)
