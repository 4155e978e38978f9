"""The sandbox's tools as models get them: the file tools and `execute`, each run on its thread's workspace."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel

from agents.context import current_turn
from agents.documents.reader import DocumentReader
from agents.documents.tool import read_document, record_csv_lines
from agents.packages.tool import SandboxPackages
from agents.sandbox.backends.interface import Backend, BackendUnavailable
from agents.sandbox.commands import run_command
from agents.sandbox.config import MAX_COMMAND_BYTES, RESULT_CHARACTERS
from agents.sandbox.file_tools import FILE_TOOLS, FileTool, ReadFile
from agents.sandbox.ordering import position_in_step
from agents.sandbox.pool import WorkspacePool
from agents.sandbox.queue import CommandQueue
from agents.sandbox.threads import in_thread
from agents.sandbox.workspace import Workspace, WorkspaceFull


class Execute(BaseModel):
    """Run a bash command in the workspace. Returns its output and exit code."""

    command: str


def build_tools(
    pool: WorkspacePool,
    backend: Backend | None,
    queue: CommandQueue,
    seconds: int,
    refusal: str,
    documents: DocumentReader,
    packages: SandboxPackages,
) -> dict[str, BaseTool]:
    async def execute(runtime: ToolRuntime, command: str) -> str:
        if backend is None:
            raise ToolException(refusal)
        _check_command(command)
        turn = current_turn()
        async with workspace_for(pool, runtime) as workspace:
            try:
                async with packages.environment(turn, workspace) as environment:
                    run = await run_command(command, backend, queue, workspace, turn, seconds, environment)
            except BackendUnavailable as error:
                raise ToolException(f"Error: the sandbox failed: {error}") from error
            if advice := packages.advice(command):
                workspace.notices.append(advice)
            if workspace.repo_refusal:
                workspace.notices.append(f"The repository is not here. {workspace.repo_refusal}")
            return workspace.with_notices(f"{trim(run.output).rstrip()}\n[exit {run.exit_code}]".lstrip("\n"))

    tools = {name: _file_tool(name, schema, pool) for name, schema in FILE_TOOLS.items()}
    tools["read_file"] = read_file_tool(pool, documents, csv_as_stored=True)
    return tools | {"execute": _tool("execute", Execute, execute)}


def read_file_tool(pool: WorkspacePool, documents: DocumentReader, *, csv_as_stored: bool) -> BaseTool:
    """A soul that edits or parses a CSV file needs it as it is stored. Any other is given a tidy table."""

    async def read_file(runtime: ToolRuntime, **arguments: Any) -> str:
        call = ReadFile(**arguments)
        async with workspace_for(pool, runtime) as workspace:
            file = await in_thread(partial(call.document, workspace, csv_as_stored=csv_as_stored))
            if file is None:
                text = await in_thread(call.run, workspace)
                await record_csv_lines(call.file_path, text)
                await _record_sources(call)
                return workspace.with_notices(text)
        # The workspace is free for other calls while the document is extracted.
        return await read_document(documents, file, call.page, call.offset, call.limit)

    return _tool("read_file", ReadFile, read_file)


def _file_tool(name: str, schema: type[FileTool], pool: WorkspacePool) -> BaseTool:
    async def call(runtime: ToolRuntime, **arguments: object) -> str:
        async with workspace_for(pool, runtime) as workspace:
            before, tool = workspace.versions, schema(**arguments)
            try:
                text = await in_thread(tool.run, workspace)
                if schema.writes:
                    await workspace.push(current_turn().files, before)
                    text += tool.remark_on_saving(workspace)
            except WorkspaceFull as full:
                raise ToolException(f"Error: not saved, as the workspace would hold {full}.") from full
            await _record_sources(tool)
            return workspace.with_notices(trim(text))

    return _tool(name, schema, call)


async def _record_sources(tool: FileTool) -> None:
    if tool.sources:
        await current_turn().ledger.add(*tool.sources)


def _tool(name: str, schema: type[BaseModel], coroutine: Callable[..., Awaitable[str]]) -> BaseTool:
    return StructuredTool(
        name=name,
        description=schema.__doc__ or "",
        args_schema=schema,
        coroutine=coroutine,
        handle_tool_error=True,
    )


def workspace_for(pool: WorkspacePool, runtime: ToolRuntime) -> AbstractAsyncContextManager[Workspace]:
    return pool.use(current_turn(), *position_in_step(runtime))


def trim(text: str) -> str:
    if len(text) <= RESULT_CHARACTERS:
        return text
    half = RESULT_CHARACTERS // 2
    return f"{text[:half]}\n[… the middle was cut …]\n{text[-half:]}"


def _check_command(command: str) -> None:
    encoded = command.encode(errors="replace")
    if len(encoded) > MAX_COMMAND_BYTES:
        raise ToolException(
            f"Error: a command may have {MAX_COMMAND_BYTES} bytes. Use write_file, then run it."
        )
    if not command.strip() or "\0" in command or encoded.decode() != command:
        raise ToolException("Error: the command is empty or is not plain text.")
