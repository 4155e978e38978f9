"""A few worker processes that run `extract.py`, so that no page can stall the bot or use up its memory."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress

from langchain_core.tools import ToolException

from agents.web import extract
from agents.web.download import Download

MAX_SECONDS = 30.0
MAX_WORKERS = 3
_IMPORT_VARIABLES = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE")
_BYTES_PER_ESCAPED_CHARACTER = 12


class Extractors:
    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(MAX_WORKERS)
        self._idle: list[Process] = []

    async def text_of(self, download: Download) -> tuple[str, str]:
        """Give the title and the main text. Raises `ToolException`."""
        async with self._slots:
            self._idle = [worker for worker in self._idle if worker.returncode is None]
            worker = self._idle.pop() if self._idle else await _start()
            result = None
            try:
                async with asyncio.timeout(MAX_SECONDS):
                    result = await _run(worker, download)
            except TimeoutError:
                raise ToolException(f"The page's text was not read within {MAX_SECONDS:g} seconds.") from None
            except (ConnectionError, ValueError):
                raise ToolException("The page is too damaged or too complex to read.") from None
            finally:
                if result is None:
                    await _stop(worker)
            self._idle.append(worker)
        if "error" in result:
            raise ToolException(result["error"])
        return result["title"], result["text"]

    async def close(self) -> None:
        while self._idle:
            await _stop(self._idle.pop())


async def _start() -> Process:
    return await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        extract.__file__,
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env={name: os.environ[name] for name in _IMPORT_VARIABLES if name in os.environ},
        limit=(extract.MAX_CHARACTERS + 1000) * _BYTES_PER_ESCAPED_CHARACTER,
    )


async def _run(worker: Process, download: Download) -> dict[str, str]:
    assert worker.stdin and worker.stdout
    job = {"content_type": download.content_type, "url": download.url, "size": len(download.body)}
    worker.stdin.write(json.dumps(job | {"seconds": MAX_SECONDS}).encode() + b"\n")
    worker.stdin.write(download.body)
    await worker.stdin.drain()
    result: dict[str, str] = json.loads(await worker.stdout.readline())
    return result


async def _stop(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.wait()
