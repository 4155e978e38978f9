"""One MCP server, kept connected by a task of its own. Importing the SDK is slow, so this loads on demand."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from tempfile import TemporaryFile
from typing import Any, TextIO

import httpx
from anyio import BrokenResourceError, ClosedResourceError
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import (
    METHOD_NOT_FOUND,
    CallToolRequest,
    CallToolRequestParams,
    ClientRequest,
    PaginatedRequestParams,
)

from agents.notices import tell_thread
from agents.oauth.bearer import BearerAuth, SignInNeeded
from agents.oauth.vault import Vault
from agents.redaction import Redactor, Secret
from agents.seam import SetupError
from agents.souls.problems import unknown
from agents.souls.server import SEPARATOR, Server, Transport
from agents.souls.soul import Soul
from agents.tools.mcp import SignIns, Timeouts
from agents.tools.mcp_result import ToolResult, to_message
from agents.tools.mcp_tool import named_tools, placeholder
from agents.web.tls import system_certificates

log = logging.getLogger(__name__)

_SHORTEST_SECRET = 6
"""Hiding a value such as `1` or `true` would garble every result."""
_hide_tokens = Redactor({})


class Connection:
    def __init__(
        self, soul: Soul, name: str, environ: Mapping[str, str], timeouts: Timeouts, sign_ins: SignIns | None
    ) -> None:
        self.tools: list[BaseTool] = []
        self.detail = "it has not answered yet; check its `command` or `url`"
        self.sign_in_notice = ""
        """What a thread is told while the server is off for lack of a sign-in."""
        self.attempted = asyncio.Event()
        self._vault = Vault(sign_ins.rows, environ, sign_ins.home) if sign_ins else None
        self._auth: BearerAuth | None = None
        self._lapse: SignInNeeded | None = None
        self._session_limit: asyncio.Timeout | None = None
        self._soul, self._name, self._server, self._timeouts = soul, name, soul.mcp[name], timeouts
        self._environ = environ
        self._secrets = {name: Secret(environ.get(name, "").strip()) for name in self._server.secret_names}
        self._ping_now = asyncio.Event()
        self._calls: set[asyncio.Future[ToolResult]] = set()
        self._task = asyncio.create_task(self._stay_connected())

    async def close(self) -> None:
        # The SDK's goodbye can wait on a server that hangs, and another cancel ends that.
        while not self._task.done():
            self._task.cancel()
            await asyncio.wait([self._task], timeout=6)
        if self._auth:
            await self._auth.close()

    def placeholder(self) -> BaseTool:
        return placeholder(self._name, self.sign_in_notice)

    async def _stay_connected(self) -> None:
        delay = self._timeouts.first_retry
        while not self._task.cancelling():
            self._lapse = None
            for transport in self._server.transports:
                with TemporaryFile("a+", errors="replace") as stderr:
                    try:
                        async with self._until_lapse(), self._session(transport, stderr) as session:
                            await self._load_tools(session)
                            delay = self._timeouts.first_retry
                            await self._watch(session, stderr)
                    except Exception as error:  # noqa: BLE001 - whatever a server does, the team carries on
                        if self._task.cancelling():
                            break
                        if transport == self._server.transports[-1]:
                            self._record_failure(self._lapse or error, stderr)
            self.attempted.set()
            if not self._task.cancelling():
                await self._pause(delay)
            delay = min(delay * 2, self._timeouts.longest_retry)

    async def _pause(self, seconds: float) -> None:
        """Wait before the next attempt, which a new sign-in brings forward."""
        if not (self._auth and self._lapse):
            await asyncio.sleep(seconds)
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._auth.until_signed_in_again(self._timeouts.first_retry)

    @asynccontextmanager
    async def _until_lapse(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(None) as self._session_limit:
                yield
        finally:
            self._session_limit = None

    def _on_lapse(self, error: SignInNeeded) -> None:
        self._lapse = error
        advice = f"Whoever runs this bot has to run `threadcrew connect {self._name}`."
        self.sign_in_notice = f"`{self._name}` is off: {error}. {advice}"
        if self._session_limit and not self._session_limit.expired():
            self._session_limit.reschedule(0)

    def _auth_for(self, server: Server) -> BearerAuth | None:
        if not self._auth and self._vault and server.url and server.may_sign_in:
            has_own_key = bool(self._server.secret_names)
            self._auth = BearerAuth(self._vault, server.url, self._on_lapse, has_own_key=has_own_key)
        return self._auth

    @asynccontextmanager
    async def _session(self, transport: Transport, stderr: TextIO) -> AsyncIterator[ClientSession]:
        server = self._server.filled_in(self._environ)
        async with AsyncExitStack() as stack:
            if server.url:
                if not all(value.isascii() and value.isprintable() for value in server.headers.values()):
                    raise SetupError("a header's value holds a line break or is not ASCII")
                client = httpx.AsyncClient(
                    headers=server.headers,
                    auth=self._auth_for(server),
                    timeout=httpx.Timeout(30, read=None),
                    verify=system_certificates(),
                )
                if transport == "sse":
                    events = sse_client(server.url, httpx_client_factory=lambda *_, **__: client)
                    read, write = await stack.enter_async_context(events)
                else:
                    stream = streamable_http_client(
                        server.url, http_client=await stack.enter_async_context(client)
                    )
                    read, write, _ = await stack.enter_async_context(stream)
            else:
                command, *args = server.argv
                if not (cwd := self._soul.folder / server.cwd).is_dir():
                    raise SetupError(f"its `cwd`, {cwd}, is not a folder")
                process = StdioServerParameters(command=command, args=args, env=server.env, cwd=cwd)
                read, write = await stack.enter_async_context(stdio_client(process, stderr))
            session = await stack.enter_async_context(ClientSession(read, write))
            try:
                yield session
            finally:
                self.tools = []
                for call in self._calls:
                    call.cancel()

    async def _load_tools(self, session: ClientSession) -> None:
        async with asyncio.timeout(self._timeouts.connect):
            await session.initialize()
            page = await session.list_tools()
            tools = page.tools
            while page.nextCursor:
                page = await session.list_tools(params=PaginatedRequestParams(cursor=page.nextCursor))
                tools += page.tools
        named = named_tools(self._name, tools, partial(self._call, session))
        # A misspelt guard would leave the real tool open to everyone.
        for guarded in (*self._soul.needs_approval, *self._soul.admin_only):
            if guarded.startswith(self._name + SEPARATOR) and guarded not in named:
                raise SetupError(f"`needs_approval` or `admin_only` has an {unknown('tool', guarded, named)}")
        self.tools, self.detail = list(named.values()), ", ".join(named) or "it offers no tools"
        if self.sign_in_notice:
            log.info("MCP server %s of %s is back after a sign-in", self._name, self._soul.name)
        self.sign_in_notice = ""
        self.attempted.set()

    async def _watch(self, session: ClientSession, stderr: TextIO) -> None:
        while True:
            stderr.truncate(0)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._timeouts.ping):
                    await self._ping_now.wait()
            self._ping_now.clear()
            try:
                # A server that does one thing at a time answers only after the call that it is busy with.
                async with asyncio.timeout(self._server.timeout + self._timeouts.ping):
                    await session.send_ping()
            except McpError as error:
                if error.error.code != METHOD_NOT_FOUND:
                    raise

    async def _call(self, session: ClientSession, tool: str, arguments: dict[str, Any]) -> ToolMessage:
        return await to_message(await self._request(session, tool, arguments), self._redact)

    async def _request(self, session: ClientSession, tool: str, arguments: dict[str, Any]) -> ToolResult:
        """A failure becomes the tool's result. It is not retried, since the call may have had its effect."""
        request = CallToolRequest(params=CallToolRequestParams(name=tool, arguments=arguments))
        call = asyncio.ensure_future(session.send_request(ClientRequest(request), ToolResult))
        self._calls.add(call)
        try:
            await asyncio.wait([call], timeout=self._server.timeout)
            if not call.done():
                return self._failed(f"gave no answer in {self._server.timeout:g} s")
            return self._failed("went down") if call.cancelled() else call.result()
        except (McpError, ClosedResourceError, BrokenResourceError, RuntimeError, ValueError) as error:
            return self._failed(f"failed: {str(error) or 'it is down'}")
        finally:
            self._calls.discard(call)
            call.cancel()

    def _failed(self, what: str) -> ToolResult:
        self._ping_now.set()
        if self.sign_in_notice:
            tell_thread(self.sign_in_notice)
        text = self.sign_in_notice or f"{self._name} {what}"
        return ToolResult.model_validate({"isError": True, "content": [{"type": "text", "text": text}]})

    def _record_failure(self, error: BaseException, stderr: TextIO) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if not self._lapse:
            self.sign_in_notice = ""
        if isinstance(error, SignInNeeded):
            reason = f"{error}; run `threadcrew connect {self._name}`"
        elif isinstance(error, SetupError):
            reason = str(error)
        elif isinstance(error, FileNotFoundError):
            reason = f"the command `{self._server.argv[0]}` was not found; install it or give its full path"
        elif isinstance(error, httpx.HTTPStatusError):
            reason = f"it answered HTTP {error.response.status_code}; check its `url` and `headers`"
        else:
            cause = (
                "no answer in time" if isinstance(error, TimeoutError) else str(error) or "connection closed"
            )
            reason = (
                f"it is down ({self._redact(cause)}); check its `{'url' if self._server.url else 'command'}`"
            )
        if not self.detail.startswith(reason):
            log.warning(
                "MCP server %s of %s is off until it can be reached: %s", self._name, self._soul.name, reason
            )
        # What a server prints may quote a message, so it is shown by `doctor` and never logged.
        end = os.fstat(stderr.fileno()).st_size
        stderr.seek(max(0, end - 8192))
        last = self._redact(stderr.read()).strip().rpartition("\n")[2][:300]
        self.detail = f"{reason}. It printed: {last}" if last else reason

    def _redact(self, text: str) -> str:
        for name, secret in self._secrets.items():
            if len(secret.value) >= _SHORTEST_SECRET:
                text = secret.replace(text, f"${{{name}}}")
        return _hide_tokens(text)
