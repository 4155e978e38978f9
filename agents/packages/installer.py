"""Turns requests into pinned versions, and pinned versions into folders in the cache."""

import asyncio
import json
import re
import sys
import sysconfig
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from uuid import uuid4

from agents.packages import npm, pip, unpack
from agents.packages.cache import ABOUT, Entry, PackageCache
from agents.packages.errors import PackageError
from agents.packages.names import Request
from agents.packages.npm_lock import NodeModule
from agents.packages.process import run_limited, too_large
from agents.packages.trees import build_node_modules
from agents.packages.virtualenv import OperatorFolder, Project, build_virtualenv
from agents.sandbox.backends.system import loader_environment
from agents.sandbox.config import MB, SandboxConfig
from agents.sandbox.threads import in_thread

INSTALLS_AT_ONCE = 2
CACHED_THREADS = 10
"""The cache holds this many times what one thread may install."""
WHEELS = f"{sys.implementation.cache_tag}-{sysconfig.get_platform()}"
TARBALLS = "npm"
EMPTY_TREE_BYTES = MB

Version = tuple[str, str]
Download = Callable[[list[Version], Path], Awaitable[Mapping[Version, Path]]]


class Installer:
    def __init__(self, config: SandboxConfig, operator: OperatorFolder | None) -> None:
        self._config, self._operator = config, operator
        folder = config.home.resolve() / "sandbox" / "cache"
        self._cache = PackageCache(folder, CACHED_THREADS * config.install_mb * MB)
        self._places = asyncio.Semaphore(INSTALLS_AT_ONCE)

    async def resolve_wheels(self, requests: Sequence[Request], pins: Mapping[str, str]) -> dict[str, str]:
        """Give the version of each wheel that the requests need, and leave those wheels in the cache."""
        if not requests:
            return {}
        async with self._working() as scratch:
            cached = await in_thread(self._cache.archives, "*.whl")
            wheels = await pip.download_wheels(requests, pins, cached, scratch, self._config)

            async def downloaded(_missing: list[Version], _scratch: Path) -> Mapping[Version, Path]:
                return wheels

            await self._packages(WHEELS, wheels, downloaded, scratch)
        return dict(sorted(wheels))

    async def resolve_modules(self, requests: Sequence[Request]) -> list[NodeModule]:
        if not requests:
            return []
        async with self._working() as scratch:
            return await npm.resolve_modules(requests, scratch, self._config)

    async def virtualenv(self, wheels: Mapping[str, str], project: Project | None, stack: ExitStack) -> Entry:
        """Hold the environment of exactly these versions, fetching whatever this host lacks."""

        async def download(missing: list[Version], scratch: Path) -> Mapping[Version, Path]:
            exact = [Request(name, f"=={version}") for name, version in missing]
            found = await pip.download_wheels(exact, {}, (), scratch, self._config, dependencies=False)
            # `==1.0` also matches a local version such as `1.0+cpu`.
            return {(name, wheels[name]): path for (name, _), path in found.items()}

        def build(root: Path, packages: Mapping[Version, Entry]) -> dict[str, object]:
            build_virtualenv(root, packages.values(), project, self._operator)
            plugins = [name for package in packages.values() for name in package.about["pytest_plugins"]]
            return {"pytest_plugins": plugins}

        key = [WHEELS, sys.executable, sys.version, str(self._operator), wheels, project and asdict(project)]
        return await self._tree(key, WHEELS, list(wheels.items()), download, build, stack)

    async def node_modules(self, modules: Sequence[NodeModule], stack: ExitStack) -> Entry:
        """Hold the tree of exactly these versions, fetching whatever this host lacks."""
        modules = [module for module in modules if module.suits_this_machine]

        def build(root: Path, packages: Mapping[Version, Entry]) -> dict[str, object]:
            build_node_modules(root, modules, packages)
            return {}

        key = [TARBALLS, [[module.location, module.name, module.version] for module in modules]]
        versions = sorted({(module.name, module.version) for module in modules})
        download = partial(npm.download_tarballs, config=self._config)
        return await self._tree(key, TARBALLS, versions, download, build, stack)

    async def _tree(
        self,
        key: object,
        kind: str,
        versions: Collection[Version],
        download: Download,
        build: Callable[[Path, Mapping[Version, Entry]], dict[str, object]],
        stack: ExitStack,
    ) -> Entry:
        if entry := await in_thread(self._cache.hold, key, stack):
            return entry
        async with self._working() as scratch:
            packages = await self._packages(kind, versions, download, scratch)
            about = await in_thread(build, scratch / "tree" / "files", packages)
            # The tree keeps its files on disk even if their packages are evicted, so it counts them too.
            about["bytes"] = EMPTY_TREE_BYTES + _bytes(packages)
            await in_thread((scratch / "tree" / ABOUT).write_text, json.dumps(about))
            return await in_thread(self._cache.publish, key, scratch / "tree", stack)

    async def _packages(
        self, kind: str, versions: Collection[Version], download: Download, scratch: Path
    ) -> dict[Version, Entry]:
        packages = await in_thread(self._cached, kind, versions)
        room = self._config.install_mb * MB - _bytes(packages)
        if room < 0:
            raise too_large(self._config)
        if missing := [version for version in versions if version not in packages]:
            archives = await download(missing, scratch)
            folders = {version: scratch / uuid4().hex for version in missing}
            jobs = [(version[0], str(archives[version]), str(folders[version])) for version in missing]
            await self._unpack({"room": room, "archives": jobs}, scratch)
            for version, folder in folders.items():
                packages[version] = await in_thread(self._store, [kind, *version], folder)
        return {version: packages[version] for version in versions}

    def _cached(self, kind: str, versions: Collection[Version]) -> dict[Version, Entry]:
        packages = {}
        for version in versions:
            with ExitStack() as stack:
                if entry := self._cache.hold([kind, *version], stack):
                    packages[version] = entry
        return packages

    def _store(self, key: object, folder: Path) -> Entry:
        with ExitStack() as stack:
            return self._cache.publish(key, folder, stack)

    async def _unpack(self, job: Mapping[str, object], scratch: Path) -> None:
        await in_thread((scratch / "job.json").write_text, json.dumps(job))
        argv = [sys.executable, "-I", "-S", unpack.__file__, "job.json"]
        exit_code, output = await run_limited(argv, loader_environment(), scratch, self._config)
        if exit_code == unpack.TOO_LARGE:
            raise too_large(self._config)
        if broken := re.search(r"^threadcrew-broken (\S+)", output, re.MULTILINE):
            raise PackageError(
                f"The archive of {broken[1]} is broken, or has a path that leaves it.", broken[1]
            )
        if exit_code:
            raise PackageError("The packages could not be unpacked.")

    @asynccontextmanager
    async def _working(self) -> AsyncIterator[Path]:
        async with self._places:
            stack = ExitStack()
            try:
                yield await in_thread(self._cache.draft, stack)
            finally:
                await in_thread(stack.close)
                await in_thread(self._cache.evict)


def _bytes(packages: Mapping[Version, Entry]) -> int:
    return sum(package.about["bytes"] for package in packages.values())
