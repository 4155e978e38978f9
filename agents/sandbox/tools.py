"""What models see: deepagents' file tools with short descriptions and relative paths, and `execute`."""

import posixpath
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from functools import cache, partial
from typing import Any, cast

from langchain_core.messages import ToolMessage
from langchain_core.tools import ArgsSchema, BaseTool, StructuredTool, ToolException
from langgraph.prebuilt import ToolRuntime

from agents.context import current_turn
from agents.sandbox.backends.interface import Backend, BackendUnavailable
from agents.sandbox.commands import run_command
from agents.sandbox.config import MAX_COMMAND_BYTES, MB, TOOL_NAMES
from agents.sandbox.pool import WorkspacePool
from agents.sandbox.queue import CommandQueue
from agents.sandbox.threads import in_thread
from agents.sandbox.workspace import Workspace, WorkspaceFull, is_storable

RESULT_CHARACTERS = 6000
READ_TOKENS = 3000
MAX_READ_MB = 32

_SCHEMAS: dict[str, ArgsSchema] = {}
"""Deriving the tools' schemas takes as long as probing a backend, so a process does it once."""


def build_tools(
    pool: WorkspacePool, backend: Backend | None, queue: CommandQueue, seconds: int, refusal: str
) -> dict[str, BaseTool]:
    def workspace_for(runtime: ToolRuntime) -> AbstractAsyncContextManager[Workspace]:
        return pool.use(current_turn(), *_position_in_step(runtime))

    async def file_tool(name: str, runtime: ToolRuntime, key: str, path: str, **arguments: object) -> str:
        async with workspace_for(runtime) as workspace:
            before, target = workspace.versions, workspace.root / _relative(path)
            if name in ("read_file", "edit_file") and _relative(path) in before:
                await in_thread(_check_readable, workspace, _relative(path))
            tool = (await in_thread(_deepagents_tools))[name]
            message = await in_thread(partial(tool, runtime=runtime, **{key: str(target)}, **arguments))
            if not isinstance(message.content, str):
                raise ToolException(f"Error: {path} is not text. Inspect it with a program.")
            text = message.content.replace(str(workspace.root), "/workspace")
            if message.status == "error":
                raise ToolException(trim(text))
            if name in ("write_file", "edit_file"):
                try:
                    await workspace.push(current_turn().files, before)
                except WorkspaceFull as full:
                    raise ToolException(f"Error: not saved, as the workspace would hold {full}.") from full
            # deepagents cuts a read at a line, and says where to go on.
            return text if name == "read_file" else trim(text)

    async def ls(runtime: ToolRuntime, path: str = ".") -> str:
        """List a folder."""
        return await file_tool("ls", runtime, "path", path)

    async def read_file(file_path: str, runtime: ToolRuntime, offset: int = 0, limit: int = 200) -> str:
        """Read `limit` lines of a text file, skipping `offset` lines."""
        return await file_tool("read_file", runtime, "file_path", file_path, offset=offset, limit=limit)

    async def write_file(file_path: str, content: str, runtime: ToolRuntime) -> str:
        """Create or overwrite a file in /workspace."""
        return await file_tool("write_file", runtime, "file_path", file_path, content=content)

    async def edit_file(
        file_path: str, old_string: str, new_string: str, runtime: ToolRuntime, replace_all: bool = False
    ) -> str:
        """Replace exact text in a file. `old_string` must occur once, unless `replace_all`."""
        change = {"old_string": old_string, "new_string": new_string, "replace_all": replace_all}
        return await file_tool("edit_file", runtime, "file_path", file_path, **change)

    async def glob(pattern: str, runtime: ToolRuntime, path: str = ".") -> str:
        """Find files by name, such as *.py."""
        return await file_tool("glob", runtime, "path", path, pattern=pattern.removeprefix("/workspace"))

    async def grep(pattern: str, runtime: ToolRuntime, path: str = ".", glob: str | None = None) -> str:
        """Find the lines that contain a literal text."""
        return await file_tool(
            "grep", runtime, "path", path, pattern=pattern, glob=glob, output_mode="content"
        )

    async def execute(command: str, runtime: ToolRuntime) -> str:
        """Run a bash command in the workspace. Returns its output and exit code."""
        if backend is None:
            raise ToolException(refusal)
        _check_command(command)
        async with workspace_for(runtime) as workspace:
            try:
                run = await run_command(command, backend, queue, workspace, current_turn(), seconds)
            except BackendUnavailable as error:
                raise ToolException(f"Error: the sandbox failed: {error}") from error
        return f"{trim(run.output).rstrip()}\n[exit {run.exit_code}]".lstrip("\n")

    functions: list[Callable[..., Awaitable[str]]] = [
        ls,
        read_file,
        write_file,
        edit_file,
        glob,
        grep,
        execute,
    ]
    return {function.__name__: _as_tool(function) for function in functions}


def _as_tool(function: Callable[..., Awaitable[str]]) -> BaseTool:
    tool = StructuredTool.from_function(
        coroutine=function, args_schema=_SCHEMAS.get(function.__name__), handle_tool_error=True
    )
    _SCHEMAS[function.__name__] = tool.args_schema
    return tool


def trim(text: str) -> str:
    if len(text) <= RESULT_CHARACTERS:
        return text
    half = RESULT_CHARACTERS // 2
    return f"{text[:half]}\n[… the middle was cut …]\n{text[-half:]}"


@cache
def _deepagents_tools() -> dict[str, Callable[..., ToolMessage]]:
    """Return the blocking versions, since the others would wait in the default executor."""
    from deepagents.backends import FilesystemBackend
    from deepagents.middleware.filesystem import FilesystemMiddleware

    middleware: FilesystemMiddleware[Any, Any] = FilesystemMiddleware(
        backend=FilesystemBackend(root_dir="/", virtual_mode=False), tool_token_limit_before_evict=READ_TOKENS
    )
    return {tool.name: cast(Any, tool).func for tool in middleware.tools}


def _relative(path: str) -> str:
    # deepagents reads a backslash as a separator, so it must be one here too.
    absolute = posixpath.normpath(posixpath.join("/workspace", path.replace("\\", "/")))
    if absolute in ("/", "/workspace"):
        return ""
    if not absolute.startswith("/workspace/"):
        raise ToolException(
            "Error: the file tools reach only /workspace. Use a relative path such as main.py."
        )
    relative = absolute.removeprefix("/workspace/")
    if not is_storable(relative):
        raise ToolException("Error: the path is too long or holds a control character. Use a plain name.")
    return relative


def _check_readable(workspace: Workspace, path: str) -> None:
    size = (workspace.root / path).stat().st_size
    if size > MAX_READ_MB * MB:
        raise ToolException(f"Error: {path} is over {MAX_READ_MB} MB. Inspect it with a program.")
    if b"\0" in (workspace.root / path).read_bytes():
        raise ToolException(f"Error: {path} is not text ({size} bytes). Inspect it with a program.")


def _check_command(command: str) -> None:
    encoded = command.encode(errors="replace")
    if len(encoded) > MAX_COMMAND_BYTES:
        raise ToolException(
            f"Error: a command may have {MAX_COMMAND_BYTES} bytes. Use write_file, then run it."
        )
    if not command.strip() or "\0" in command or encoded.decode() != command:
        raise ToolException("Error: the command is empty or is not plain text.")


def _position_in_step(runtime: ToolRuntime) -> tuple[str, list[str]]:
    """Identify this call, and the sandbox's calls that the model made before it in the same message."""
    messages = runtime.state.get("messages", []) if isinstance(runtime.state, dict) else []
    for message in reversed(messages):
        ids = [call["id"] for call in getattr(message, "tool_calls", ()) if call["name"] in TOOL_NAMES]
        if runtime.tool_call_id in ids:
            *earlier, this = (f"{message.id}:{one}" for one in ids[: ids.index(runtime.tool_call_id) + 1])
            return this, earlier
    return "", []
