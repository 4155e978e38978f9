"""Waits for the end of a sign-in: the browser's redirect to this machine, or its address pasted by hand."""

import asyncio
import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Self
from urllib.parse import parse_qsl

import click
from aiohttp import web

from agents.seam import SetupError

WAIT_MINUTES = 10

Query = Mapping[str, str]


def open_browser(address: str) -> None:
    """With no display, Python would start a text browser on this very terminal."""
    if sys.platform == "darwin" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


class RedirectListener:
    def __init__(self, port: int) -> None:
        """With 0, any free port is taken."""
        self._port = port
        self._is_ours: Callable[[Query], bool] = lambda _query: False
        self._replies: asyncio.Queue[Query] = asyncio.Queue()
        application = web.Application()
        application.router.add_get("/callback", self._redirected)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)

    @property
    def address(self) -> str:
        return f"http://localhost:{self._runner.addresses[0][1]}/callback"

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, "127.0.0.1", self._port).start()
        except OSError as error:
            await self._runner.cleanup()
            cause = os.strerror(error.errno or 0)
            raise SetupError(f"port {self._port} cannot be used ({cause}); choose one with --port") from error
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self._runner.cleanup()

    async def wait(self, is_ours: Callable[[Query], bool]) -> Query:
        self._is_ours = is_ours
        threading.Thread(target=self._read_lines, args=[asyncio.get_running_loop()], daemon=True).start()
        try:
            return await asyncio.wait_for(self._replies.get(), WAIT_MINUTES * 60)
        except TimeoutError:
            raise SetupError(f"nobody signed in within {WAIT_MINUTES} minutes") from None

    async def _redirected(self, request: web.Request) -> web.Response:
        if not self._is_ours(request.query):
            return web.Response(status=400, text="This is not the sign-in that threadcrew is waiting for.")
        self._replies.put_nowait(dict(request.query))
        return web.Response(text="You can close this page. The terminal shows the result.")

    def _read_lines(self, loop: asyncio.AbstractEventLoop) -> None:
        # Python cannot exit while a thread waits in a buffered read.
        with suppress(OSError, RuntimeError), open(sys.stdin.fileno(), "rb", 0, closefd=False) as typed:
            for line in typed:
                loop.call_soon_threadsafe(self._pasted, line.decode(errors="replace"))

    def _pasted(self, line: str) -> None:
        address = line.strip().strip("'\"<>").partition("#")[0]
        query = dict(parse_qsl(address.partition("?")[2]))
        if self._is_ours(query):
            self._replies.put_nowait(query)
        elif address:
            click.echo(
                "That is not this sign-in's address. Paste all of it, from http://localhost on.", err=True
            )
