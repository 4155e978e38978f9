"""The functions of a soul's tools.py, found without running it."""

import ast
from pathlib import Path

from agents.souls.document import Unreadable, read_text
from agents.souls.problems import Problems
from agents.souls.snapshot import TOOLS_FILE

FILE = TOOLS_FILE


def public_functions(folder: Path, problems: Problems) -> dict[str, int]:
    """Give each function of the folder's tools.py as it is now, with its line."""
    path = folder / FILE
    try:
        return functions_in(path, read_text(path), problems) if path.exists() else {}
    except OSError as error:
        problems.add(path, 1, f"cannot be read: {error.strerror}")
    except Unreadable as error:
        problems.add(path, error.line, error.text)
    return {}


def functions_in(path: Path, text: str, problems: Problems) -> dict[str, int]:
    """Give each function's name, with its line."""
    try:
        module = ast.parse(text)
    except SyntaxError as error:
        problems.add(path, error.lineno or 1, f"bad Python: {error.msg}")
    except (RecursionError, MemoryError):
        problems.add(path, 1, "the code is nested too deeply for Python to read")
    else:
        found = [node for node in module.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
        public = [node for node in found if not node.name.startswith("_")]
        for node in public:
            if fault := _fault(node):
                problems.add(
                    path, node.lineno, f"`{node.name}` {fault}, or start its name with `_` if it is no tool"
                )
        return {node.name: node.lineno for node in public}
    return {}


def _fault(function: ast.FunctionDef | ast.AsyncFunctionDef) -> str | None:
    arguments = function.args
    if not function.name.isascii() or len(function.name) > 64:
        return "is a name that models refuse; use at most 64 ASCII characters"
    if not ast.get_docstring(function):
        return "has no docstring for the model to read; add one"
    if arguments.vararg or arguments.kwarg or arguments.posonlyargs:
        return "takes `*args`, `**kwargs` or `/`; give it named parameters only"
    # LangChain takes these for itself, and the function would never get the model's value.
    for argument in [*arguments.args, *arguments.kwonlyargs]:
        is_context = argument.annotation and "ToolContext" in ast.unparse(argument.annotation)
        if not is_context and argument.arg in (
            "config",
            "callbacks",
            "run_manager",
            "runtime",
            "args",
            "kwargs",
            "self",
        ):
            return f"has a parameter named `{argument.arg}`, which is reserved; rename that"
    return None
