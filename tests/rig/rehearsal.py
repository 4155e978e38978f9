"""Builds the built-in team once, which fills the caches that each start would have to fill."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from agents.assembly import open_team
from agents.config import TeamConfig
from agents.graph.toolbox import ToolSpec
from agents.models.config import ModelConfig
from agents.redaction import Redactor
from agents.sandbox import SandboxConfig
from agents.storage.backends import in_memory
from agents.web.config import WebConfig
from agents.web.tls import system_certificates


async def _build_team(folder):
    sandbox = SandboxConfig(home=folder / "home", backend="none")
    models = ModelConfig(default="openai:scripted", openai_url="http://127.0.0.1:9/v1")
    web = WebConfig("", "", ())
    async with open_team(TeamConfig(folder / "souls", models, web, sandbox, Redactor({}), {}), in_memory()):
        return [spec.schema for spec in gc.get_objects() if type(spec) is ToolSpec]


def rehearse():
    """A fork has none of its parent's threads, so the program's own pools must stay unused."""
    with (
        TemporaryDirectory() as folder,
        ThreadPoolExecutor() as pool,
        patch.object(ThreadPoolExecutor, "submit", staticmethod(pool.submit)),
    ):
        asyncio.run(_build_team(Path(folder)))
    system_certificates.cache_clear()
