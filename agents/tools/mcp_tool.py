"""A server's tools as a model sees them."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool

from agents.souls.server import SEPARATOR

LONGEST_NAME = 64
"""Model APIs take up to this many of A-Z, a-z, 0-9, `_` and `-`."""


class ServedTool(StructuredTool):
    """LangChain keeps arguments named `config` or `runtime` for itself, so they travel sealed in one."""

    async def _arun(self, /, **arguments: Any) -> Any:  # type: ignore[override]
        assert self.coroutine
        return await self.coroutine(sealed=arguments)


def named_tools(server: str, tools: Iterable[BaseTool]) -> dict[str, BaseTool]:
    named: dict[str, BaseTool] = {}
    for tool in sorted(tools, key=lambda tool: tool.name):
        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}{SEPARATOR}{tool.name}")
        if len(name) > LONGEST_NAME or name in named:
            name = f"{name[: LONGEST_NAME - 9]}_{sha256(tool.name.encode()).hexdigest()[:8]}"
        fields: dict[str, Any] = {**dict(tool), "name": name}
        named[name] = ServedTool(**fields)
    return named
