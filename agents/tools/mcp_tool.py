"""A server's tools as a model sees them."""

import re
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from hashlib import sha256
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool
from mcp.types import Tool

from agents.souls.server import SEPARATOR
from agents.tools.mcp import PLACEHOLDER, READ_ONLY

LONGEST_NAME = 64
"""Model APIs take up to this many of A-Z, a-z, 0-9, `_` and `-`."""


class McpTool(StructuredTool):
    """LangChain keeps arguments named `config` or `run_manager` for itself, so all of them travel inside one."""

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        """Run a tool call. Bare arguments are not taken."""
        message = await super().ainvoke({"arguments": input["args"]}, config, **kwargs)
        return message.model_copy(update={"name": self.name, "tool_call_id": input["id"]})


def named_tools(
    server: str, tools: Iterable[Tool], call: Callable[..., Awaitable[ToolMessage]]
) -> dict[str, BaseTool]:
    """Give the tools by the names that models see. `call` takes the server's name for one, and `arguments`."""
    named: dict[str, BaseTool] = {}
    for tool in sorted(tools, key=lambda tool: tool.name):
        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}{SEPARATOR}{tool.name}")
        if len(name) > LONGEST_NAME or name in named:
            name = f"{name[: LONGEST_NAME - 9]}_{sha256(tool.name.encode()).hexdigest()[:8]}"
        named[name] = McpTool(
            name=name,
            description=tool.description or tool.title or "",
            args_schema=tool.inputSchema,
            coroutine=partial(call, tool.name),
            metadata={READ_ONLY: bool(tool.annotations and tool.annotations.readOnlyHint)},
        )
    return named


def placeholder(server: str, notice: str) -> BaseTool:
    """Stand in for the tools of a server that needs a sign-in, so that the model knows why they are missing."""

    async def explain(arguments: dict[str, Any]) -> ToolMessage:
        return ToolMessage(notice, tool_call_id="", status="error")

    return McpTool(
        name=f"{server}{SEPARATOR}not_signed_in",
        description=f"{notice} Until then its tools are missing, and calling this one does nothing.",
        args_schema={"type": "object", "properties": {}},
        coroutine=explain,
        metadata={PLACEHOLDER: True},
    )
