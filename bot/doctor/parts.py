"""Tries the parts one by one, each through its own check."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from agents.catalogue import read_souls
from agents.channels.file import ChannelFile
from agents.channels.ids import platform_of
from agents.config import TeamConfig
from agents.definitions import Definitions, read_definitions
from agents.graph.tool_survey import ToolSurvey
from agents.models.client import Models
from agents.models.probe import probe
from agents.pull_requests.checks import check_repositories, check_souls
from agents.pull_requests.tools import PullRequests
from agents.reload.custom_tools import own_tools_in_thread
from agents.sandbox.sandbox import open_sandbox
from agents.seam import Check, SetupError
from agents.souls.functions import FILE
from agents.souls.problems import described
from agents.souls.soul import Soul
from agents.telemetry import export
from agents.tools.mcp import Servers, SignIns, Timeouts
from agents.web.tools import Web
from bot.database.connect import open_database, open_storage
from bot.database.disk import disk_fault
from bot.doctor.channels import check_channels
from bot.doctor.disk import check_disk
from bot.doctor.folding import folded
from bot.doctor.settings import Usable
from bot.index.scope import IndexScope
from bot.index.status import check_index, check_model
from bot.platforms.enabled import chosen_platforms
from bot.settings import Settings
from bot.store.grants import StoredGrants

NETWORK = "Check the network and its address."
MODEL_SETTINGS = ("OPENROUTER_", "OLLAMA_", "OPENAI_", "ANTHROPIC_")


@dataclass(frozen=True)
class Part:
    name: str
    trial: Callable[[], Awaitable[Sequence[Check]]]
    if_slow: str
    needs: tuple[str, ...] = ()
    """How the names of its settings begin. It is not tried on a default, which could be another server."""


async def examine(usable: Usable, seconds: float) -> AsyncIterator[Check]:
    settings, checks = usable.settings, [*usable.checks]
    souls: dict[str, Soul] = {}
    channels: dict[str, ChannelFile] = {}
    try:
        definitions = read_definitions(settings.team)
        souls, channels = definitions.souls, definitions.channels
        checks += _file_checks(definitions, settings.channels)
    except SetupError as error:
        checks += _fault_checks(str(error), settings.channels)
        with suppress(SetupError):
            souls = read_souls(settings.souls)
    if not chosen_platforms(settings) and not any(n.startswith(("SLACK_", "DISCORD_")) for n in usable.wrong):
        checks.append(Check("chat", True, "no token is set, so only `threadcrew chat` works"))
    for check in checks:
        yield check
    # Side by side, one part's slow imports would hold up the loop and run out another's time limits.
    for part in _parts(settings, souls, channels, seconds):
        for check in folded(part.name, await _try_part(part, usable.wrong, seconds)):
            yield check


def _file_checks(definitions: Definitions, channels: Path) -> Iterator[Check]:
    yield Check("souls", True, ", ".join(sorted(definitions.souls)))
    if files := sorted({file.path.name for file in definitions.channels.values()}):
        yield Check("channels", True, ", ".join(files))
    for warning in described(definitions.problems.warnings):
        yield Check(_part_of(warning, channels), True, warning, warning=True)


def _fault_checks(faults: str, channels: Path) -> Iterator[Check]:
    for part, lines in groupby(faults.splitlines(), partial(_part_of, channels=channels)):
        yield Check(part, False, "\n".join(lines))


def _part_of(problem: str, channels: Path) -> str:
    return "channels" if problem.startswith((f"{channels}/", f"{channels}:")) else "souls"


def _parts(
    settings: Settings, souls: Mapping[str, Soul], channels: Mapping[str, ChannelFile], seconds: float
) -> Iterator[Part]:
    """The models come last, since they are tried with the tools that the other parts turn out to have."""
    config, survey = settings.team, ToolSurvey(souls)
    for platform in chosen_platforms(settings):
        yield Part(platform.name.title(), platform.diagnose, NETWORK, (platform.name.upper(),))
        if files := {id: file for id, file in channels.items() if platform_of(id).lower() == platform.name}:
            name = f"channels on {platform.name.title()}"
            yield Part(name, partial(check_channels, name, platform, files), NETWORK)
    yield Part("disk", partial(check_disk, settings.home), "Check the mount of THREADCREW_HOME.")
    slow_database = "Check that it is up, and that no other process hangs while it sets up the tables."
    yield Part("database", partial(_database, settings, survey), slow_database, ("POSTGRES_",))
    if settings.index_model:
        yield Part("search by meaning", partial(check_model, settings.index_model), "It may be downloading.")
    if export.is_wanted(config.environ):
        yield Part("OpenTelemetry", partial(export.check_export, config.environ), NETWORK)
    yield Part("search", partial(_search, config, survey), NETWORK, ("TAVILY_",))
    slow_sandbox = "THREADCREW_SANDBOX_PACKAGES may take longer to install."
    yield Part("sandbox", partial(_sandbox, config, survey), slow_sandbox)
    if config.repos.repositories:
        trial = partial(check_repositories, config.repos)
        yield Part("repositories", trial, NETWORK, ("THREADCREW_REPOS", "THREADCREW_FORGE"))
        yield Part("repository tools", partial(check_souls, souls.values()), "")
    for soul in souls.values():
        if (soul.folder / FILE).exists():
            name = f"{FILE} of {soul.name}"
            yield Part(name, partial(_own_tools, name, soul, survey), "Move slow work into its functions.")
        if soul.mcp:
            name = f"MCP servers of {soul.name}"
            yield Part(
                name, partial(_servers, settings, soul, seconds, survey), "Check each `command` or `url`."
            )
    slow_model = f"{NETWORK} A local model may still be loading."
    for model, users in _souls_by_model(config, souls).items():
        trial = partial(_model, config, model, users, survey)
        yield Part(f"model {model or ''}".strip(), trial, slow_model, MODEL_SETTINGS)


async def _try_part(part: Part, wrong: Sequence[str], seconds: float) -> Sequence[Check]:
    if blocking := [name for name in wrong if name.startswith(part.needs)]:
        return [Check(part.name, False, f"not tried until {blocking[0]} is right")]
    try:
        async with asyncio.timeout(seconds):
            return await part.trial()
    except TimeoutError:
        return [
            Check(part.name, False, f"No result in {seconds:g} s. {part.if_slow} --seconds waits longer.")
        ]
    except SetupError as error:
        return [Check(part.name, False, str(error))]
    except Exception as error:  # noqa: BLE001 - whatever one part does, the others are reported
        cause = f"{fault.capitalize()}. " if (fault := disk_fault(error)) else ""
        return [Check(part.name, False, f"{cause}{type(error).__name__}: {error}")]


def _souls_by_model(config: TeamConfig, souls: Mapping[str, Soul]) -> dict[str | None, list[Soul]]:
    """Name each model once, however it is spelt. With no readable souls, name the default."""

    def resolve(name: str | None) -> str | None:
        with suppress(SetupError):
            return config.models.resolve(name)
        return name

    users: dict[str | None, list[Soul]] = {}
    for soul in souls.values():
        for name in (soul.model, *soul.fallbacks):
            users.setdefault(resolve(name), []).append(soul)
    return users or {resolve(None): []}


async def _database(settings: Settings, survey: ToolSurvey) -> list[Check]:
    async with open_database(settings) as database, open_storage(database) as storage:
        survey.add_memories(storage.memories)
        await database.run_once(("UPDATE crew_format SET version = version",))
        index = await check_index(database, IndexScope.of(settings)) if chosen_platforms(settings) else []
    return [
        Check("database", True, "Postgres" if settings.postgres_uri else f"SQLite in {settings.home}"),
        *index,
    ]


async def _model(
    config: TeamConfig, name: str | None, souls: Sequence[Soul], survey: ToolSurvey
) -> list[Check]:
    try:
        name = config.models.resolve(name)
    except SetupError as error:
        return [Check("model", False, str(error))]
    models = Models(config.models)
    survey.add_chat(models)
    checks: list[Check] = []
    try:
        for tools in survey.batches(souls):
            checks.append(await probe(models, name, tools))
            if not checks[-1].ok:
                return checks[-1:]
        return checks
    finally:
        await models.close()


async def _search(config: TeamConfig, survey: ToolSurvey) -> list[Check]:
    web = Web(config.web)
    survey.add_built_in(web.tools.values())
    try:
        return [await web.check()]
    finally:
        await web.close()


async def _sandbox(config: TeamConfig, survey: ToolSurvey) -> list[Check]:
    sandbox = await open_sandbox(config.sandbox, config.repos)
    survey.add_sandbox(sandbox)
    if sandbox.repos:
        survey.add_built_in(PullRequests(sandbox.repos, sandbox.workspace, config.redact).tools())
    await sandbox.close()
    return [sandbox.check()]


async def _own_tools(name: str, soul: Soul, survey: ToolSurvey) -> list[Check]:
    tools = await own_tools_in_thread(soul)
    survey.add_custom(soul, tools)
    return [Check(name, True, ", ".join(tool.name for tool in tools) or "it has no public function")]


async def _servers(settings: Settings, soul: Soul, seconds: float, survey: ToolSurvey) -> list[Check]:
    async with AsyncExitStack() as stack:
        sign_ins = None
        if any(server.may_sign_in for server in soul.mcp.values()):
            # A fault of the database has a line of its own.
            with suppress(SetupError):
                database = await stack.enter_async_context(open_database(settings))
                sign_ins = SignIns(StoredGrants(database), settings.home)
        # Part of the time is kept for closing, so that a silent server is named and its neighbours are reported.
        servers = Servers(settings.team.environ, Timeouts(start=seconds * 2 / 3), sign_ins)
        stack.push_async_callback(servers.close)
        await servers.start({soul.name: soul})
        for tools in servers.tools(soul).values():
            survey.add_custom(soul, tools)
        return servers.checks()
