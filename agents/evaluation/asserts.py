"""Runs a case's hidden asserts on the code that the person got, in a workspace that the team never sees."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from secrets import token_hex

from langchain_core.messages import AIMessage, ToolCall
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from markdown_it import MarkdownIt

from agents.context import Job, working_on
from agents.evaluation.cases import Case
from agents.evaluation.grading import one_line
from agents.sandbox import SandboxConfig
from agents.sandbox.sandbox import Sandbox, open_sandbox
from agents.seam import Answer, Files, Run, SetupError
from agents.standalone import standalone_turn


class Asserts:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        graph = StateGraph(MessagesState).add_node("execute", ToolNode([sandbox.tools["execute"]]))
        self._graph = graph.add_edge(START, "execute").compile()

    async def fault(self, case: Case, answer: Answer, files: Files) -> str:
        """Empty if the code passes. It is the answer's last listing of the function, or an attached file."""
        paths = [path for path in await files.listing() if path.startswith("out/") and path.endswith(".py")]
        attached = [(await files.read(path)).decode(errors="replace") for path in paths]
        listings = [token.content for token in MarkdownIt().parse(answer.said) if token.type == "fence"]
        definition = re.compile(rf"^def {case.function}\(", re.MULTILINE)
        if not (found := [code for code in [*attached, *listings] if definition.search(code)]):
            return f"the answer has no code that defines {case.function}"
        # Exit code 0 is not enough: the code may leave the program before the asserts run.
        end = token_hex(8)
        check = f"from solution import {case.function}\n{case.asserts}\nprint({end!r})\n"
        run = await self.run("python3 check.py", {"solution.py": found[-1], "check.py": check})
        if run.exit_code == 0 and end in run.output:
            return ""
        lines = [line.strip() for line in run.output.splitlines() if line.strip(" ^~")]
        asserted = [line for line in lines if line.startswith("assert ")]
        words = " ".join([*asserted[:1], *lines[-1:]]) if run.exit_code else "it ends the program early"
        return f"the code fails: {one_line(words)}"

    async def run(self, command: str, files: dict[str, str]) -> Run:
        turn = standalone_turn(f"asserts:{token_hex(8)}")
        await turn.files.save({path: text.encode() for path, text in files.items()})
        call = ToolCall(name="execute", args={"command": command}, id="asserts")
        with working_on(turn, Job("asserts", "evaluation")):
            state = await self._graph.ainvoke({"messages": [AIMessage("", tool_calls=[call])]})
        await self._sandbox.forget(turn.thread_id)
        if not (runs := await turn.ledger.runs()):
            raise SetupError(
                "The code cases need a working sandbox. Choose the other kinds with --kind, "
                f"or see `threadcrew doctor`. {state['messages'][-1].text.partition('. ')[0]}"
            )
        return runs[-1]


@asynccontextmanager
async def open_asserts(config: SandboxConfig) -> AsyncIterator[Asserts]:
    """Raises `SetupError`, before a token is spent, if no code can run."""
    sandbox = await open_sandbox(config)
    try:
        asserts = Asserts(sandbox)
        await asserts.run("true", {})
        yield asserts
    finally:
        await sandbox.close()
