"""The seam's `Team`, built again after each edit. A turn keeps the version that it began with."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import dataclass, field
from pathlib import Path

from langchain_core.tools import BaseTool

from agents.channels.current import working_in
from agents.definitions import Definitions
from agents.graph.soul_graphs import Graph, may_use
from agents.models.client import Models
from agents.notices import collecting, with_notices
from agents.reload.custom_tools import Connections, CustomTools, edited_tools, same_code, same_server
from agents.reload.last_good import changed_paths
from agents.reload.watcher import Watcher
from agents.seam import (
    ChannelRules,
    MemoryStore,
    ModelUnavailable,
    Outcome,
    Person,
    Question,
    SetupError,
    Turn,
)
from agents.souls.roster import reachable
from agents.souls.snapshot import TOOLS_FILE
from agents.souls.soul import Soul
from agents.team import Team
from agents.tools.own import own_tools

log = logging.getLogger(__name__)

POLL_SECONDS = 1
WAITING_SECONDS = 24 * 3600
MOST_WAITED_FOR = 8
"""A paused turn keeps its version for this long, and this many earlier versions are kept for paused turns."""

TurnKey = tuple[str, str]


class SoulFailed(SetupError):
    """A file passed its checks, and failed when it was put to use."""

    def __init__(self, path: Path, text: str) -> None:
        super().__init__(text)
        self.path = path


@dataclass(eq=False)
class Version:
    definitions: Definitions
    custom: CustomTools
    team: Team
    running: int = 0
    paused: dict[TurnKey, float] = field(default_factory=dict)
    """When each turn began to wait, for a person or for a model."""


class LiveTeam:
    def __init__(
        self,
        watcher: Watcher,
        models: Models,
        connections: Connections,
        assemble: Callable[[Definitions, CustomTools], Team],
    ) -> None:
        self._watcher, self._models = watcher, models
        self._connections, self._assemble = connections, assemble
        self._versions: list[Version] = []
        """The oldest first."""
        self._building = asyncio.Lock()
        self._upkeep: asyncio.Task[None] | None = None
        self._rebuilds: set[asyncio.Task[None]] = set()
        self._draining = False

    async def start(self) -> None:
        self._versions.append(await self._build(self._watcher.current(), None))

    async def close(self) -> None:
        tasks = [*self._rebuilds, *filter(None, [self._upkeep])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._connections.close(self._connections.unused([]))

    @property
    def graph(self) -> Graph:
        return self._latest.team.graph

    @property
    def memories(self) -> MemoryStore:
        return self._latest.team.memories

    def channel_rules(self, channel: str) -> ChannelRules:
        return self._watcher.recent().channel_rules(channel)

    def roster(self, channel: str, person: Person) -> list[Soul]:
        definitions = self._watcher.current()
        return reachable(definitions.lead_of(channel), definitions.souls, lambda soul: may_use(soul, person))

    async def run(self, turn: Turn) -> Outcome:
        key = turn.thread_id, turn.id
        version = self._take_paused(key) or await self._up_to_date()
        version.running += 1
        try:
            with working_in(version.definitions.channel_file(turn.channel)), collecting() as notices:
                outcome = with_notices(await version.team.run(turn), notices)
        except ModelUnavailable:
            version.paused[key] = time.monotonic()
            raise
        finally:
            version.running -= 1
        if isinstance(outcome, Question):
            version.paused[key] = time.monotonic()
        return outcome

    async def check_files(self, turn: Turn, paths: Sequence[str]) -> Sequence[str]:
        return await self._latest.team.check_files(turn, paths)

    async def checkpoint(self, thread_id: str) -> str | None:
        return await self._latest.team.checkpoint(thread_id)

    async def drop_checkpoints(self, thread_id: str, turn_id: str) -> None:
        self._take_paused((thread_id, turn_id))
        await self._latest.team.drop_checkpoints(thread_id, turn_id)

    async def warm_up(self) -> None:
        """From now on an edit is also built, and a fault logged, without waiting for a turn."""
        self._start_upkeep()
        await self._latest.team.warm_up()

    def drain(self) -> None:
        self._draining = True
        for version in self._versions:
            version.team.drain()

    async def tidy(self) -> None:
        """Let go of the earlier versions that no turn needs, and close the connections that only they used."""
        async with self._building:
            expired = time.monotonic() - WAITING_SECONDS
            for version in self._versions:
                version.paused = {key: since for key, since in version.paused.items() if since > expired}
            waited_for = [version for version in self._versions[:-1] if version.paused][-MOST_WAITED_FOR:]
            needed = [self._latest, *waited_for]
            self._versions = [version for version in self._versions if version.running or version in needed]
            unused = self._connections.unused([version.custom for version in self._versions])
        await self._connections.close(unused)

    @property
    def _latest(self) -> Version:
        return self._versions[-1]

    def _take_paused(self, key: TurnKey) -> Version | None:
        return next((version for version in self._versions if version.paused.pop(key, None)), None)

    def _start_upkeep(self) -> None:
        self._upkeep = self._upkeep or asyncio.create_task(self._keep_up(), context=Context())

    async def _keep_up(self) -> None:
        while not self._draining:
            await asyncio.sleep(POLL_SECONDS)
            try:
                await self._up_to_date()
                await self.tidy()
            except Exception:
                log.exception("The team's files could not be checked for edits")

    async def _up_to_date(self) -> Version:
        if self._watcher.current() is not self._latest.definitions:
            self._start_upkeep()
            # It is not the turn's work: a stop must not cancel it, and a connection must not inherit its context.
            rebuild = asyncio.create_task(self._rebuild(), context=Context())
            self._rebuilds.add(rebuild)
            rebuild.add_done_callback(self._rebuilds.discard)
            await asyncio.shield(rebuild)
        return self._latest

    async def _rebuild(self) -> None:
        async with self._building:
            while not self._draining and (edited := self._watcher.current()) is not self._latest.definitions:
                running = self._latest.definitions
                try:
                    self._versions.append(await self._build(edited, self._latest))
                except SoulFailed as failure:
                    self._watcher.refuse(edited, [failure.path], running, str(failure))
                except Exception as error:
                    log.exception("The edited team could not be built")
                    self._watcher.refuse(edited, [], running, str(error))
                else:
                    paths = changed_paths(running.files, edited.files)
                    log.info("New turns use the edits to %s", ", ".join(map(str, paths)))
            if self._draining:
                self._latest.team.drain()

    async def _build(self, definitions: Definitions, earlier: Version | None) -> Version:
        before = earlier.definitions.souls if earlier else {}
        kept = earlier.custom if earlier else CustomTools()
        functions, servers, unconnected = {}, {}, []
        for name, soul in definitions.souls.items():
            self._prepare_models(soul, definitions.paths[name])
            if name in before and same_code(soul, before[name]):
                functions[name] = kept.functions[name]
            else:
                functions[name] = await _functions(soul, at_start=not earlier)
            for server in soul.mcp:
                if name in before and same_server(server, soul, before[name]):
                    servers[name, server] = kept.servers[name, server]
                else:
                    unconnected.append((soul, server))
        custom = CustomTools(functions, servers | await self._connections.open(unconnected))
        return Version(definitions, custom, self._assemble(definitions, custom))

    def _prepare_models(self, soul: Soul, path: Path) -> None:
        try:
            self._models.prepare([soul.model, *soul.fallbacks], soul.temperature)
        except SetupError as error:
            raise SoulFailed(path, f"{path}: {error}" if self._versions else str(error)) from error


async def _functions(soul: Soul, *, at_start: bool) -> list[BaseTool]:
    """At the start a tools.py may take its time, and may do what only the main thread can."""
    if not (soul.code and soul.code.text):
        return []
    try:
        return own_tools(soul) if at_start else await edited_tools(soul)
    except SetupError as error:
        raise SoulFailed(soul.folder / TOOLS_FILE, str(error)) from error
