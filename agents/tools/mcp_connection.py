"""One MCP server, kept connected by a task of its own. Importing the SDK is slow, so this loads on demand."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from tempfile import TemporaryFile
from typing import TextIO

import httpx
from anyio import BrokenResourceError, ClosedResourceError
from langchain_core.tools import BaseTool
from langchain_mcp_adapters.interceptors import MCPToolCallRequest, MCPToolCallResult
from langchain_mcp_adapters.tools import load_mcp_tools
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import METHOD_NOT_FOUND, CallToolResult, TextContent, TextResourceContents

from agents.seam import SetupError
from agents.souls.problems import unknown
from agents.souls.server import SEPARATOR, VARIABLE
from agents.souls.soul import Soul
from agents.tools.mcp import Patience
from agents.tools.mcp_tool import named_tools

log = logging.getLogger(__name__)

_SHORTEST_SECRET = 6
"""Hiding a value such as `1` or `true` would garble every result."""


class Connection:
    def __init__(self, soul: Soul, name: str, environ: Mapping[str, str], patience: Patience) -> None:
        self.tools: list[BaseTool] = []
        self.detail = "it has not answered yet; check its `command` or `url`"
        self.tried = asyncio.Event()
        self._soul, self._name, self._server, self._patience = soul, name, soul.mcp[name], patience
        settings = " ".join([*self._server.env.values(), *self._server.headers.values()])
        self._secrets = {name: environ.get(name, "").strip() for name in VARIABLE.findall(settings)}
        self._suspect = asyncio.Event()
        self._calls: set[asyncio.Future[MCPToolCallResult]] = set()
        self._task = asyncio.create_task(self._keep())

    async def close(self) -> None:
        # The SDK's goodbye can wait on a server that hangs, and another cancel ends that.
        while not self._task.done():
            self._task.cancel()
            await asyncio.wait([self._task], timeout=6)

    async def _keep(self) -> None:
        delay = self._patience.first_retry
        while not self._task.cancelling():
            with TemporaryFile("a+", errors="replace") as stderr:
                try:
                    async with self._session(stderr) as session:
                        await self._greet(session)
                        delay = self._patience.first_retry
                        await self._watch(session, stderr)
                except Exception as error:  # noqa: BLE001 - whatever a server does, the team carries on
                    self._note_down(error, stderr)
            self.tried.set()
            if not self._task.cancelling():
                await asyncio.sleep(delay)
            delay = min(delay * 2, self._patience.longest_retry)

    @asynccontextmanager
    async def _session(self, stderr: TextIO) -> AsyncIterator[ClientSession]:
        """Not the adapter's own sessions, which fill in `${NAME}` again from the whole environment."""
        if missing := [name for name, value in self._secrets.items() if not value]:
            raise SetupError(f"set {', '.join(missing)} in the environment or in .env")
        async with AsyncExitStack() as stack:
            if self._server.url:
                headers = self._filled(self._server.headers)
                if not all(value.isascii() and value.isprintable() for value in headers.values()):
                    raise SetupError("a header's value holds a line break or is not ASCII")
                client = httpx.AsyncClient(headers=headers, timeout=httpx.Timeout(30, read=None))
                transport = streamable_http_client(
                    self._server.url, http_client=await stack.enter_async_context(client)
                )
                read, write, _ = await stack.enter_async_context(transport)
            else:
                command, *args = self._server.argv
                env = self._filled(self._server.env)
                process = StdioServerParameters(command=command, args=args, env=env, cwd=self._soul.folder)
                read, write = await stack.enter_async_context(stdio_client(process, stderr))
            session = await stack.enter_async_context(ClientSession(read, write))
            try:
                yield session
            finally:
                self.tools = []
                for call in self._calls:
                    call.cancel()

    async def _greet(self, session: ClientSession) -> None:
        async with asyncio.timeout(self._patience.connect):
            await session.initialize()
            tools = await load_mcp_tools(session, tool_interceptors=[self._call])
        named = named_tools(self._name, tools)
        # A misspelt guard would leave the real tool open to everyone.
        for guarded in (*self._soul.needs_approval, *self._soul.admin_only):
            if guarded.startswith(self._name + SEPARATOR) and guarded not in named:
                raise SetupError(f"`needs_approval` or `admin_only` has an {unknown('tool', guarded, named)}")
        self.tools, self.detail = list(named.values()), ", ".join(named) or "it offers no tools"
        self.tried.set()

    async def _watch(self, session: ClientSession, stderr: TextIO) -> None:
        while True:
            stderr.truncate(0)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._patience.ping):
                    await self._suspect.wait()
            self._suspect.clear()
            try:
                # A server that does one thing at a time answers only after the call that it is busy with.
                async with asyncio.timeout(self._server.timeout + self._patience.ping):
                    await session.send_ping()
            except McpError as error:
                if error.error.code != METHOD_NOT_FOUND:
                    raise

    async def _call(
        self,
        request: MCPToolCallRequest,
        handler: Callable[[MCPToolCallRequest], Awaitable[MCPToolCallResult]],
    ) -> MCPToolCallResult:
        """A failure becomes the tool's result. It is not retried, since the call may have had its effect."""
        call = asyncio.ensure_future(handler(request.override(args=request.args["sealed"])))
        self._calls.add(call)
        try:
            await asyncio.wait([call], timeout=self._server.timeout)
            if not call.done():
                return self._failed(f"gave no answer in {self._server.timeout:g} s")
            return self._failed("went down") if call.cancelled() else self._without_secrets(call.result())
        except (McpError, ClosedResourceError, BrokenResourceError, RuntimeError, ValueError) as error:
            return self._failed(f"failed: {self._hidden(str(error)) or 'it is down'}")
        finally:
            self._calls.discard(call)
            call.cancel()

    def _failed(self, what: str) -> CallToolResult:
        self._suspect.set()
        return CallToolResult(isError=True, content=[TextContent(type="text", text=f"{self._name} {what}")])

    def _note_down(self, error: BaseException, stderr: TextIO) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, SetupError):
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
                f"it is down ({self._hidden(cause)}); check its `{'url' if self._server.url else 'command'}`"
            )
        if not self.detail.startswith(reason):
            log.warning(
                "MCP server %s of %s is off until it can be reached: %s", self._name, self._soul.name, reason
            )
        # What a server prints may quote a message, so it is shown by `doctor` and never logged.
        end = os.fstat(stderr.fileno()).st_size
        stderr.seek(max(0, end - 8192))
        last = self._hidden(stderr.read()).strip().rpartition("\n")[2][:300]
        self.detail = f"{reason}. It printed: {last}" if last else reason

    def _filled(self, settings: Mapping[str, str]) -> dict[str, str]:
        return {
            key: VARIABLE.sub(lambda name: self._secrets[name[1]], value) for key, value in settings.items()
        }

    def _hidden(self, text: str) -> str:
        for name, secret in self._secrets.items():
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, f"${{{name}}}")
        return text

    def _without_secrets(self, result: MCPToolCallResult) -> MCPToolCallResult:
        if isinstance(result, CallToolResult):
            # The structured copy would only be checkpointed: the model reads the text.
            if result.structuredContent and not result.content:
                result.content = [TextContent(type="text", text=json.dumps(result.structuredContent))]
            result.structuredContent = None
            for block in result.content:
                holder = getattr(block, "resource", block)
                if isinstance(holder, TextContent | TextResourceContents):
                    holder.text = self._hidden(holder.text)
        return result
