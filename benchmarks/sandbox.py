"""What the sandbox adds to a command: `python benchmarks/sandbox.py`. The target is a median of 50 ms."""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from agents.context import Job, working_on
from agents.sandbox import SandboxConfig
from agents.sandbox.sandbox import Sandbox, open_sandbox
from agents.seam import SetupError
from agents.standalone import standalone_turn

ROUNDS = 40


async def measure(sandbox: Sandbox, files: int) -> tuple[float, float]:
    """Median milliseconds of `true`: the part that the receipt counts, and the whole tool call."""
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(list(sandbox.tools.values())))
    graph = builder.add_edge(START, "tools").compile()
    turn = standalone_turn(f"{files} files")
    await turn.files.save({f"in/{n}": os.urandom(10_000) for n in range(files)})
    calls = []
    with working_on(turn, Job("job", "coder")):
        for n in range(ROUNDS):
            call = {"name": "execute", "args": {"command": "true"}, "id": str(n)}
            started = time.perf_counter()
            await graph.ainvoke({"messages": [AIMessage("", tool_calls=[call])]})
            calls.append(time.perf_counter() - started)
    runs = await turn.ledger.runs()
    assert [run.exit_code for run in runs] == [0] * ROUNDS
    return 1000 * statistics.median(run.seconds for run in runs), 1000 * statistics.median(calls)


async def main() -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for backend in ("bubblewrap", "landlock", "seatbelt"):
        with tempfile.TemporaryDirectory() as home:
            started = time.perf_counter()
            try:
                sandbox = await open_sandbox(SandboxConfig(Path(home), backend))
            except SetupError:
                print(f"{backend}: does not work here")
                continue
            print(f"{backend}: start-up {time.perf_counter() - started:.2f} s")
            for files in (0, 1000):
                command, whole = await measure(sandbox, files)
                print(f"{files:5} files: command p50 {command:.0f} ms, tool call p50 {whole:.0f} ms")
            await sandbox.close()


if __name__ == "__main__":
    asyncio.run(main())
