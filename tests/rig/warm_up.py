"""What the server that forks each test's `threadcrew` does once, so that the forks need not."""

import gc
from importlib import import_module
from pathlib import Path

from agents.catalogue import read_souls

for name in [
    "agents.patterns.report",
    "agents.storage.sqlite",
    "bot.cli",
    "bot.cli.prompts",
    "bot.cli.session",
    "bot.database.postgres",
    "bot.doctor.parts",
    "bot.engine.worker",
    "bot.platforms.discord.adapter",
    "bot.platforms.slack.adapter",
    "ddgs",
    "langchain_core.tracers.context",
    "langchain_core.tracers.stdout",
    "langgraph.checkpoint.postgres.aio",
    "langgraph.store.postgres.aio",
    "pytest_socket",
    "tests.fakes.duckduckgo",
    "tests.rig.launcher",
]:
    import_module(name)

read_souls(Path(__file__).with_name("no souls"))
# A collection in a fork would touch, and so copy, every page of these.
gc.freeze()
