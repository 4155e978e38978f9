"""Runs one command for a turn, saves what it changed and writes its receipt."""

import re
import time
from dataclasses import replace

from agents.context import current_job, report
from agents.repos.config import FOLDER
from agents.sandbox.backends.environment import PLAIN, CommandEnvironment
from agents.sandbox.backends.interface import KILLED, Backend
from agents.sandbox.queue import CommandQueue
from agents.sandbox.referenced_code import find_referenced_code
from agents.sandbox.threads import in_thread
from agents.sandbox.workspace import Workspace, WorkspaceFull
from agents.seam import Run, Turn

RECEIPT_CHARACTERS = 16_000
COLOURS = re.compile(r"\x1b\[[\d;:]*[mK]")
"""Projects force them on. They cost tokens, and hide a test runner's summary from the evidence check."""


async def run_command(
    command: str,
    backend: Backend,
    queue: CommandQueue,
    workspace: Workspace,
    turn: Turn,
    seconds: int,
    environment: CommandEnvironment = PLAIN,
) -> Run:
    before = workspace.versions
    code = await in_thread(_code_of, command, workspace)
    async with queue.place(
        turn.person.id, on_wait=lambda: report("waiting for other commands to end")
    ) as waited:
        if waited:
            report("running a command")
        if workspace.repo:
            environment |= workspace.repo.environment
            await workspace.repo.prepare(backend, workspace, seconds)
        started = time.monotonic()
        result = await backend.run(command, workspace, seconds, environment)
        took = time.monotonic() - started
    changed: list[str] = []
    repo = workspace.repo
    if not result.stopped:
        try:
            changed = await workspace.push(turn.files, before)
        except WorkspaceFull as full:
            result = replace(result, exit_code=KILLED, stopped=str(full))
    tree = repo.checkout.tree if repo else ""
    # Postgres stores no NUL in text.
    output = COLOURS.sub("", result.output).replace("\0", "\ufffd")
    if result.stopped:
        await in_thread(workspace.clear)
        output += f"\n[Stopped: the command used {result.stopped}. Its changes to files were undone.]"
    elif workspace.dropped:
        names = ", ".join(map(ascii, workspace.dropped[:5]))
        output += f"\n[Removed, as only plain files with plain names are kept: {names}]"
    if environment.warning:
        output = f"{output.rstrip()}\n[{environment.warning}]".lstrip("\n")
    if changed:
        paths = workspace.paths
        after = await in_thread(_code_of, command, workspace)
        code = after | {path: text for path, text in code.items() if path not in paths}
    run = Run(turn.id, current_job().id, command, result.exit_code, output, took, changed, code, tree)
    await turn.ledger.add(replace(run, output=output[-RECEIPT_CHARACTERS:]))
    return run


def _code_of(command: str, workspace: Workspace) -> dict[str, str]:
    changes = workspace.repo.checkout.changes if workspace.repo else {}
    changed = [f"{FOLDER}/{path}" for path in changes]
    return find_referenced_code(command, workspace.root, workspace.paths, changed)
