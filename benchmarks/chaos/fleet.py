"""The workers of a chaos run, restarted as a host would restart them."""

import asyncio
import re

from tests.rig.deployment import Deployment, Process, eventually

SERVING = re.compile(r"worker \w+ serves")
MOST_FALSE_STARTS = 20


class Fleet:
    """Each worker has a disk of its own, which its replacement inherits."""

    def __init__(self, deployment: Deployment, size: int) -> None:
        self._deployment = deployment
        self._homes = [deployment.home, *(deployment.folder / f"home-{n}" for n in range(1, size))]
        self._workers = [self._spawn(number) for number in range(size)]
        self._killing = asyncio.Lock()
        self._false_starts = 0
        self.kills = 0
        self.exits: list[str] = []
        """The last words of each worker that ended without being killed."""

    def _spawn(self, number: int) -> Process:
        """Its key tells the model which worker is calling."""
        key = f"sk-the-key-of-worker-{number}"
        return self._deployment.spawn("run", THREADCREW_HOME=self._homes[number], OPENAI_API_KEY=key)

    def serving(self, number: int) -> bool:
        if self._false_starts >= MOST_FALSE_STARTS:
            raise RuntimeError(f"The workers do not start: {self.exits[-1]}")
        return bool(SERVING.search(self._workers[number].err))

    async def ready(self) -> None:
        await eventually(lambda: all(map(self.serving, range(len(self._workers)))), 180)

    async def kill(self, number: int) -> None:
        async with self._killing:
            await self._workers[number].kill()
            self._workers[number] = self._spawn(number)
            self.kills += 1

    async def supervise(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            async with self._killing:
                for number, worker in enumerate(self._workers):
                    if worker.code is not None:
                        self._false_starts += not SERVING.search(worker.err)
                        unindented = re.findall(r"^\S.*", worker.err, re.MULTILINE) or ["nothing"]
                        self.exits.append(unindented[-1][:300])
                        self._workers[number] = self._spawn(number)
