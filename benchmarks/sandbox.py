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
from agents.sandbox.workshop import Workshop, open_workshop
from agents.seam import SetupError
from agents.standalone import standalone_turn

ROUNDS = 40


async def measure(workshop: Workshop, files: int) -> str:
    """Times `true` as a whole tool call, and the part of it that the receipt counts."""
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(list(workshop.tools.values())))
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
    command, whole = statistics.median(run.seconds for run in runs), statistics.median(calls)
    return f"{files:5} files: command p50 {command * 1000:.0f} ms, tool call p50 {whole * 1000:.0f} ms"


async def main() -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    for backend in ("bubblewrap", "landlock", "seatbelt"):
        with tempfile.TemporaryDirectory() as home:
            started = time.perf_counter()
            try:
                workshop = await open_workshop(SandboxConfig(Path(home), backend))
            except SetupError:
                print(f"{backend}: does not work here")
                continue
            print(f"{backend}: start-up {time.perf_counter() - started:.2f} s")
            for files in (0, 1000):
                print(await measure(workshop, files))
            await workshop.close()


if __name__ == "__main__":
    asyncio.run(main())
