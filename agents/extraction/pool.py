"""Starts worker processes, hands each one file at a time, and kills any that overruns."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from agents.extraction.worker import Unreadable

_VARIABLES = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME")
"""All that a worker gets of the bot's environment."""
_BYTES_PER_ESCAPED_CHARACTER = 12


class WorkerCrashed(Exception):
    """The worker ended with no result, as it does when it runs out of memory."""


class WorkerPool:
    def __init__(self, script: str, workers: int, max_characters: int, *, reuse: bool = True) -> None:
        """`script` is the path of a program that calls `worker.serve`."""
        self._script, self._reuse = script, reuse
        self._max_bytes = (max_characters + 1000) * _BYTES_PER_ESCAPED_CHARACTER
        self._slots = asyncio.Semaphore(workers)
        self._idle: list[Process] = []

    async def run(self, body: bytes, job: Mapping[str, Any], seconds: float) -> dict[str, Any]:
        """Give a worker's result. Raises `Unreadable`, `TimeoutError` or `WorkerCrashed`."""
        async with self._slots:
            self._idle = [worker for worker in self._idle if worker.returncode is None]
            worker = self._idle.pop() if self._idle else await self._start()
            result = None
            try:
                async with asyncio.timeout(seconds):
                    result = await _exchange(worker, {**job, "size": len(body), "seconds": seconds}, body)
            except (ConnectionError, ValueError):
                raise WorkerCrashed from None
            finally:
                if result is not None and self._reuse:
                    self._idle.append(worker)
                else:
                    await _stop(worker)
        if "error" in result:
            raise Unreadable(result["error"])
        return result

    async def close(self) -> None:
        while self._idle:
            await _stop(self._idle.pop())

    async def _start(self) -> Process:
        environment = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        # openpyxl imports numpy, whose pool of threads would count against the worker's memory.
        environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        return await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            self._script,
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=environment,
            limit=self._max_bytes,
        )


async def _exchange(worker: Process, job: Mapping[str, Any], body: bytes) -> dict[str, Any]:
    assert worker.stdin and worker.stdout
    worker.stdin.write(json.dumps(job).encode() + b"\n")
    worker.stdin.write(body)
    await worker.stdin.drain()
    result: dict[str, Any] = json.loads(await worker.stdout.readline())
    return result


async def _stop(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.wait()
