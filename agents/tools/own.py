"""The public functions of the tools.py beside a soul. They run in this process, outside the sandbox."""

import inspect
import sys
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from pathlib import Path
from types import ModuleType
from typing import Any

from langchain_core.runnables.config import run_in_executor
from langchain_core.tools import BaseTool, StructuredTool, Tool
from pydantic import PydanticUndefinedAnnotation, PydanticUserError

from agents.seam import SetupError
from agents.souls.functions import FILE, public_functions
from agents.souls.problems import Problems
from agents.souls.soul import Soul

MAX_THREADS = 64
_THREADS = ThreadPoolExecutor(MAX_THREADS, "tools.py")
"""Slow functions would otherwise fill the event loop's own few threads, which every turn needs."""


def own_tools(soul: Soul) -> list[BaseTool]:
    """Run the soul's tools.py and give its tools. Call this once for each soul."""
    problems = Problems()
    functions = public_functions(soul.folder, problems)
    problems.raise_any()
    if not functions:
        return []
    path = soul.folder / FILE
    module = _run(path, f"threadcrew_tools_{soul.name}")
    tools = []
    for name, line in functions.items():
        try:
            tools.append(_tool(module, name))
        except (PydanticUserError, PydanticUndefinedAnnotation, NameError, TypeError, ValueError) as error:
            cause = str(error).partition("\n")[0].partition(". ")[0]
            problems.add(path, line, f"`{name}` cannot be a tool ({cause}); use types that JSON can carry")
    problems.raise_any()
    return tools


def _run(path: Path, name: str) -> ModuleType:
    # Dataclasses and pydantic look a module up by name to read its annotations.
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = frames[-1].lineno if frames else getattr(error, "lineno", 1)
        raise SetupError(f"{path}:{line}: failed on import: {type(error).__name__}: {error}") from error
    return module


def _tool(module: ModuleType, name: str) -> BaseTool:
    function = vars(module).get(name)
    if isinstance(function, BaseTool):
        # `needs_approval` knows a tool by its function's name, whatever `@tool` called it.
        tool = function.model_copy(update={"name": name})
    elif inspect.iscoroutinefunction(function):
        tool = StructuredTool.from_function(coroutine=function, name=name)
    else:
        tool = StructuredTool.from_function(function, name=name)
    if isinstance(tool, StructuredTool | Tool):
        tool.coroutine = _without_exit(name, tool.coroutine or _in_thread(tool.func))
    # A type with no JSON schema should fail now, and not at the first model call.
    tool.get_input_jsonschema()
    return tool


def _in_thread(function: Any) -> Callable[..., Awaitable[Any]]:
    @wraps(function)
    async def run(*arguments: Any, **named: Any) -> Any:
        call = partial(copy_context().run, function, *arguments, **named)
        return await run_in_executor(_THREADS, call)

    return run


def _without_exit(name: str, function: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
    """A function that wraps argparse or click exits on a bad argument, which would end the whole bot."""

    @wraps(function)
    async def run(*arguments: Any, **named: Any) -> Any:
        try:
            return await function(*arguments, **named)
        except SystemExit as error:
            raise RuntimeError(f"{name} exited with {error.code}") from error

    return run
