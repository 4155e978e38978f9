"""A thread's packages as the sandbox uses them: installing more, and showing them to each command."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from agents.context import report
from agents.packages.declarations import Declarations, Manifests, Read
from agents.packages.errors import PackageError
from agents.packages.installer import Installer
from agents.packages.local_modules import NODE_MODULES
from agents.packages.names import NPM, Request, is_allowed, names_of, parse_request
from agents.packages.npm_manifests import read_npm_manifests
from agents.packages.pytest_plugins import bot_plugins
from agents.packages.python_manifests import read_python_manifests
from agents.packages.resolution import combine, leave_out, resolve_modules, resolve_wheels
from agents.packages.thread_list import ThreadPackages, load_packages, save_packages
from agents.packages.unknown_names import UnknownNames
from agents.packages.virtualenv import SOURCES, OperatorFolder
from agents.repos.config import FOLDER
from agents.sandbox.backends.bubblewrap import PACKAGES
from agents.sandbox.backends.environment import PLAIN, CommandEnvironment
from agents.sandbox.backends.interface import Backend
from agents.sandbox.config import SandboxConfig
from agents.sandbox.packages import requirements
from agents.sandbox.threads import in_thread
from agents.seam import Turn

log = logging.getLogger(__name__)

VIRTUALENV = "/opt/venv"
REPOSITORY = f"/workspace/{FOLDER}"
MAX_NAMES = 30
SHOWN = 12
OFFLINE = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1", "npm_config_offline": "true"}
"""Without these, a package manager in the sandbox tries the network for minutes before it fails."""


class Packages:
    """Its callers hold the thread's workspace, so a thread has one call here at a time."""

    def __init__(self, config: SandboxConfig, backend: Backend, has_node: bool) -> None:
        self._config, self._has_node = config, has_node
        self._plain = PLAIN if backend.has_network else CommandEnvironment(variables=OFFLINE)
        self._operator_folder: Path | None = getattr(backend, "packages", None)
        operator = None
        if folder := self._operator_folder:
            operator = OperatorFolder(folder, backend.path_of(PACKAGES, folder))
        self._installer = Installer(config, operator)
        self._bot_plugins: set[str] | None = None
        self._unknown_names = UnknownNames()

    async def install(self, turn: Turn, names: Sequence[str]) -> str:
        """Install all of these for the thread, or raise `PackageError` and change nothing."""
        if not 0 < len(names) <= MAX_NAMES:
            raise PackageError(f"Name from 1 to {MAX_NAMES} packages.")
        new = [request for name in names if (request := parse_request(name))]
        for request in new:
            if refusal := self._refusal(request):
                raise PackageError(refusal)
        self._unknown_names.check(turn.id)
        before = await self._load(turn)
        after = replace(before, asked=combine(before.asked, new))
        wanted = combine(after.declared, after.asked)
        try:
            async with self._time_limit():
                if not all(request.is_npm for request in new):
                    after = replace(
                        after, wheels=await resolve_wheels(self._installer, wanted, before.wheels)
                    )
                if any(request.is_npm for request in new):
                    changed = {request.name for request in new if request.versions}
                    kept = {name: one for name, one in _versions(before).items() if name not in changed}
                    after = replace(after, modules=await resolve_modules(self._installer, wanted, kept))
                await self._fetch(after)
        except PackageError as error:
            self._unknown_names.count(turn.id, error)
            raise
        await save_packages(turn.notes, after)
        return _describe(new, after)

    async def install_declared(self, turn: Turn, paths: Collection[str], read: Read) -> str:
        """Install what the repository declares, as far as that can be done, and say what was left out."""
        found, manifests = Declarations(), Manifests(frozenset(paths), read)
        await read_python_manifests(manifests, found)
        await read_npm_manifests(manifests, found)
        refusals = {request: refusal for request in found.requests if (refusal := self._refusal(request))}
        found.skipped += dict.fromkeys(refusals.values())
        found.requests = [request for request in found.requests if request not in refusals]
        packages, digest = await self._load(turn), sha256(repr(found).encode()).hexdigest()
        if packages.manifests != digest:
            if found.requests:
                report("installing the repository's packages")
            packages = replace(packages, project=found.project, manifests=digest)
            for is_npm in (False, True):
                try:
                    async with self._time_limit():
                        packages = await self._add_declared(turn, packages, found, is_npm)
                except PackageError as error:
                    packages = replace(packages, manifests="")
                    found.skipped.insert(0, f"The {'npm' if is_npm else 'Python'} packages failed: {error}")
            await save_packages(turn.notes, packages)
        lines = [_describe(packages.declared, packages)] if packages.declared else []
        if found.skipped:
            lines += ["Not installed:", *(f"- {line}" for line in _shortened(found.skipped))]
        return "\n".join(lines)

    @asynccontextmanager
    async def environment(self, turn: Turn) -> AsyncIterator[CommandEnvironment]:
        """Hold the thread's packages for a command. On a new worker they are fetched first."""
        packages = await self._load(turn)
        with ExitStack() as stack:
            try:
                async with self._time_limit():
                    environment = await self._hold(packages, stack)
            except PackageError as error:
                warning = f"The command ran without this thread's packages. {error}"
                environment = replace(await self._hold(ThreadPackages(), stack), warning=warning)
            yield environment

    async def _add_declared(
        self, turn: Turn, packages: ThreadPackages, found: Declarations, is_npm: bool
    ) -> ThreadPackages:
        declared = [request for request in found.requests if request.is_npm == is_npm]
        others = [request for request in packages.declared if request.is_npm != is_npm]
        asked = [request for request in packages.asked if request.is_npm == is_npm]
        left_out: list[str] = []
        if declared:
            self._unknown_names.check(turn.id)
        while True:
            wanted, after = combine(declared, asked), replace(packages, declared=others + declared)
            locked = {name: one for name, one in found.locked.items() if name.startswith(NPM) == is_npm}
            try:
                if not is_npm:
                    wheels = await resolve_wheels(self._installer, wanted, packages.wheels | locked)
                    after = replace(after, wheels=wheels)
                # A lock can name any package, so it is not taken whole where the operator keeps a list.
                elif found.modules and declared and not (asked or left_out) and self._config.install is None:
                    after = replace(after, modules=found.modules)
                else:
                    # What the thread asked for stays at the version that it has.
                    own = {name: one for name, one in _versions(packages).items() if name in names_of(asked)}
                    kept = locked | own
                    after = replace(after, modules=await resolve_modules(self._installer, wanted, kept))
                await self._fetch(after)
            except PackageError as error:
                self._unknown_names.count(turn.id, error)
                declared = leave_out(declared, error, left_out)
                continue
            found.skipped[:0] = left_out
            return replace(after, manifests="") if left_out else after

    async def _load(self, turn: Turn) -> ThreadPackages:
        """The operator may have narrowed the list since. Then all that came with a package goes with it."""
        packages = await load_packages(turn.notes)
        if any(map(self._is_forbidden, [*packages.asked, *packages.declared])):
            return ThreadPackages(project=packages.project)
        return packages

    def _is_forbidden(self, request: Request) -> bool:
        return not is_allowed(request, self._config.install)

    def _refusal(self, request: Request) -> str:
        if self._config.install == ():
            return "The operator has turned the installing of packages off."
        if self._is_forbidden(request):
            allowed = ", ".join(_shortened(self._config.install or ()))
            return f"{request.name} is not on the operator's list ({allowed})."
        if request.is_npm and not self._has_node:
            return "npm packages need Node and npm, which this host lacks."
        return ""

    async def _fetch(self, packages: ThreadPackages) -> None:
        with ExitStack() as stack:
            await self._hold(packages, stack)

    async def _hold(self, packages: ThreadPackages, stack: ExitStack) -> CommandEnvironment:
        if self._bot_plugins is None:
            listed = [requirement.name for requirement in requirements(self._config)]
            self._bot_plugins = await in_thread(bot_plugins, self._operator_folder, listed)
        environment, unwanted = self._plain, self._bot_plugins
        if packages.wheels or packages.project:
            python = await self._installer.virtualenv(packages.wheels, packages.project, stack)
            variables = {"PATH": f"{VIRTUALENV}/bin", "VIRTUAL_ENV": VIRTUALENV}
            unwanted = unwanted - {*python.about["pytest_plugins"]}
            if project := packages.project:
                folders = [*(f"{REPOSITORY}/{folder}" for folder in project.sources), REPOSITORY]
                variables[SOURCES] = ":".join(folders)
                unwanted -= project.entry_points.get("pytest11", {}).keys()
            environment |= CommandEnvironment({VIRTUALENV: python.files}, variables)
        if packages.modules and self._has_node:
            node = await self._installer.node_modules(packages.modules, stack)
            folder = node.files / "node_modules"
            environment |= CommandEnvironment({NODE_MODULES: folder}, {"PATH": f"{NODE_MODULES}/.bin"})
        if not packages.project:
            # A project's tests may need pytest's cache, and git ignores it. Elsewhere it would be stored.
            unwanted = unwanted | {"cacheprovider"}
        options = " ".join(f"-p no:{plugin}" for plugin in sorted(unwanted))
        return environment | CommandEnvironment(variables={"PYTEST_ADDOPTS": options})

    @asynccontextmanager
    async def _time_limit(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._config.install_seconds):
                yield
        except TimeoutError:
            raise PackageError(f"Installing took more than {self._config.install_seconds} s.") from None
        except OSError as error:
            log.warning("Packages could not be stored: %s", error)
            raise PackageError(f"The host could not store the packages: {error.strerror}.") from error


def _versions(packages: ThreadPackages) -> dict[str, str]:
    """Give the version that an import gets of each package, by its `Request.name`."""
    top = [module for module in packages.modules if module.location == f"node_modules/{module.name}"]
    return packages.wheels | {NPM + module.name: module.version for module in top}


def _describe(requests: Sequence[Request], packages: ThreadPackages) -> str:
    versions = _versions(packages)
    installed = [f"{name} {versions[name]}" for name in names_of(requests) if name in versions]
    if not installed:
        return "Nothing was needed on this machine."
    text = f"Installed for this thread, with their dependencies: {', '.join(_shortened(installed))}."
    if any(request.is_npm for request in requests):
        text += f" npm packages are in {NODE_MODULES}, and their programs are on the PATH."
    return text


def _shortened(items: Sequence[str]) -> list[str]:
    return [*items[:SHOWN], f"and {len(items) - SHOWN} more"] if len(items) > SHOWN else list(items)
