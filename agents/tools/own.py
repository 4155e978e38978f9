"""The public functions of the tools.py beside a soul. They run in this process, outside the sandbox."""

import asyncio
import inspect
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial, wraps
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from langchain_core.runnables.config import run_in_executor
from langchain_core.tools import BaseTool, StructuredTool, Tool
from pydantic import PydanticUndefinedAnnotation, PydanticUserError

from agents.seam import SetupError
from agents.souls.functions import FILE, public_functions
from agents.souls.problems import Problems
from agents.souls.soul import Soul
from agents.tools.own_imports import SoulPackage
from agents.tools.own_parameters import (
    AsyncFunction,
    as_text,
    context_parameters,
    schema_without,
    with_context,
)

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
    path, package = soul.folder / FILE, SoulPackage(soul.name, soul.folder)
    module = _run(package, path)
    tools = []
    for name, line in functions.items():
        try:
            tools.append(_tool(package, vars(module).get(name), name))
        except (PydanticUserError, PydanticUndefinedAnnotation, NameError, TypeError, ValueError) as error:
            cause = str(error).partition("\n")[0].partition(". ")[0]
            problems.add(path, line, f"`{name}` cannot be a tool ({cause}); use types that JSON can carry")
    problems.raise_any()
    return tools


def _run(package: SoulPackage, path: Path) -> ModuleType:
    try:
        return package.run(path)
    except (Exception, SystemExit) as error:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno))
        own = [place for place in places if Path(place[0]).is_relative_to(path.parent)]
        file, line = own[-1] if own else (path, 1)
        raise SetupError(f"{file}:{line}: failed on import: {type(error).__name__}: {error}") from error


def _tool(package: SoulPackage, function: Any, name: str) -> BaseTool:
    if isinstance(function, StructuredTool | Tool):
        # `needs_approval` knows a tool by its function's name, whatever `@tool` called it.
        tool: Any = function.model_copy(update={"name": name})
        original = tool.coroutine or tool.func
        has_artifact = tool.response_format == "content_and_artifact"
        tool.coroutine = _coroutine(package, original, name, has_artifact=has_artifact)
        tool.args_schema = schema_without(tool.args_schema, context_parameters(original))
        tool.func = None
    elif isinstance(function, BaseTool):
        tool = function.model_copy(update={"name": name})
    else:
        tool = StructuredTool.from_function(coroutine=_coroutine(package, function, name), name=name)
    # A type with no JSON schema should fail now, and not at the first model call.
    tool.get_input_jsonschema()
    return cast(BaseTool, tool)


def _coroutine(
    package: SoulPackage, function: Any, name: str, *, has_artifact: bool = False
) -> AsyncFunction:
    run = _to_the_end(function if inspect.iscoroutinefunction(function) else _in_thread(function))
    if names := context_parameters(function):
        run = with_context(run, names, has_artifact=has_artifact)
    run = _without_exit(name, _with_lists_as_text(run, has_artifact=has_artifact))
    # The function may import a neighbour at any time, so the package has to live as long as the tool.
    vars(run)["package"] = package
    return run


def _in_thread(function: Any) -> AsyncFunction:
    @wraps(function)
    async def run(*arguments: Any, **named: Any) -> Any:
        call = partial(copy_context().run, function, *arguments, **named)
        return await run_in_executor(_THREADS, call)

    return run


def _to_the_end(function: AsyncFunction) -> AsyncFunction:
    """A generator's body has not run when it returns, nor has an async function's under a plain decorator."""

    @wraps(function)
    async def run(*arguments: Any, **named: Any) -> Any:
        result = await function(*arguments, **named)
        if inspect.isawaitable(result):
            return await result
        if inspect.isasyncgen(result):
            return [item async for item in result]
        return await _in_thread(list)(result) if inspect.isgenerator(result) else result

    return run


def _with_lists_as_text(function: AsyncFunction, *, has_artifact: bool) -> AsyncFunction:
    """LangChain takes a list for the parts of a message: names run together, and `{"type": "file"}` is lost."""

    def content(result: Any) -> Any:
        if not isinstance(result, list | tuple):
            return result
        is_text = [
            isinstance(part, dict) and part.get("type") == "text" and "text" in part for part in result
        ]
        return result if is_text and all(is_text) else as_text(result)

    @wraps(function)
    async def run(*arguments: Any, **named: Any) -> Any:
        result = await function(*arguments, **named)
        return (content(result[0]), result[1]) if has_artifact else content(result)

    return run


def _without_exit(name: str, function: AsyncFunction) -> AsyncFunction:
    """A function that wraps argparse or click exits on a bad argument, which would end the whole bot."""

    @wraps(function)
    async def run(*arguments: Any, **named: Any) -> Any:
        try:
            return await function(*arguments, **named)
        except SystemExit as error:
            raise RuntimeError(f"{name} exited with {error.code}") from error
        except asyncio.CancelledError as error:
            # Something that the function awaited was cancelled, unless the turn itself is being stopped.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise RuntimeError(f"{name} waited for something that was cancelled") from error

    return run
