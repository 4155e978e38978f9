"""The public functions of the tools.py beside a soul. They run in this process, outside the sandbox."""

import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool
from pydantic import PydanticUndefinedAnnotation, PydanticUserError

from agents.seam import SetupError
from agents.souls.functions import FILE, public_functions
from agents.souls.problems import Problems
from agents.souls.soul import Soul


def own_tools(soul: Soul) -> list[BaseTool]:
    """Runs tools.py, so call it once for each soul."""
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
        # LangChain runs a plain `func` in a thread.
        tool = StructuredTool.from_function(function, name=name)
    if isinstance(tool, StructuredTool):
        _keep_from_exiting(tool)
    # A type with no JSON schema should fail now, and not at the first model call.
    tool.get_input_jsonschema()
    return tool


def _keep_from_exiting(tool: StructuredTool) -> None:
    """A function that wraps argparse or click exits on a bad argument, which would end the whole bot."""

    @contextmanager
    def caught() -> Iterator[None]:
        try:
            yield
        except SystemExit as error:
            raise RuntimeError(f"{tool.name} exited with {error.code}") from error

    if tool.func:
        tool.func = caught()(tool.func)
    if coroutine := tool.coroutine:

        @wraps(coroutine)
        async def guarded(*arguments: Any, **named: Any) -> Any:
            with caught():
                return await coroutine(*arguments, **named)

        tool.coroutine = guarded
