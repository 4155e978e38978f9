"""What the server that forks each test's `threadcrew` does once, so that the forks need not."""

import gc
from contextlib import suppress
from importlib import import_module

gc.disable()
for name in [
    "agents.evaluation.runner",
    "agents.packages.service",
    "agents.patterns.report",
    "agents.pull_requests.tools",
    "agents.repos.tool",
    "agents.storage.sqlite",
    "agents.tools.mcp_connection",
    "anyio._backends._asyncio",
    "bot.cli",
    "bot.cli.prompts",
    "bot.cli.session",
    "bot.cli.sign_in",
    "bot.cli.trace_view",
    "bot.database.postgres",
    "bot.doctor.parts",
    "bot.engine.start_up",
    "bot.engine.worker",
    "bot.platforms.discord.adapter",
    "bot.platforms.slack.adapter",
    "cron_descriptor",
    "ddgs",
    "genai_prices.data",
    "httpcore",
    "langchain_core.tracers.context",
    "langchain_core.tracers.stdout",
    "langgraph.checkpoint.postgres.aio",
    "langgraph.store.postgres.aio",
    "pytest_socket",
    "slack_bolt.listener_matcher.async_builtins",
    "tavily",
    "tests.fakes.duckduckgo",
    "tests.rig.launcher",
    "tests.rig.probes",
]:
    import_module(name)

with suppress(ImportError, RuntimeError):  # It needs Linux and libseccomp.
    import_module("pyseccomp")

import_module("tests.rig.caches").install_caches()
import_module("tests.rig.rehearsal").rehearse()
import_module("agents.evidence.warm_up").warm_up()
import_module("agents.evidence.lookup.figures").figures("three hours", "en")
# A collection in a fork would touch, and so copy, every page of these.
gc.freeze()
gc.set_threshold(20_000)
gc.enable()
