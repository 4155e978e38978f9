"""The workers of a chaos run, restarted as a host would restart them."""

import asyncio
import re

from tests.rig.deployment import Deployment, Process, eventually

SERVING = re.compile(r"worker \w+ serves")


class Fleet:
    """Each worker has a disk of its own, which its replacement inherits."""

    def __init__(self, deployment: Deployment, size: int) -> None:
        self._deployment = deployment
        self._homes = [deployment.home, *(deployment.folder / f"home-{n}" for n in range(1, size))]
        self._workers = [self._spawn(number) for number in range(size)]
        self._killing = asyncio.Lock()
        self.kills = 0
        self.exits: list[str] = []
        """The last words of each worker that ended without being killed."""

    def _spawn(self, number: int) -> Process:
        return self._deployment.spawn("run", THREADCREW_HOME=self._homes[number])

    def serving(self, number: int) -> bool:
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
                        self.exits.append(worker.err.strip().rpartition("\n")[2][:300])
                        self._workers[number] = self._spawn(number)
