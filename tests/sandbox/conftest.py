from dataclasses import replace
from itertools import count

import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from agents.context import Job, working_on
from agents.sandbox import SandboxConfig
from agents.sandbox.sandbox import open_sandbox
from agents.standalone import standalone_turn
from tests.sandbox.backends import skip_unless_available


class Coder:
    """Calls a sandbox's tools through a plain ToolNode, as a model would."""

    def __init__(self, sandbox, turn):
        self.sandbox, self.turn, self._ids = sandbox, turn, count()
        graph = StateGraph(MessagesState).add_node("tools", ToolNode(list(sandbox.tools.values())))
        self._graph = graph.add_edge(START, "tools").compile()

    def in_thread(self, thread_id):
        return Coder(self.sandbox, standalone_turn(thread_id))

    async def step(self, *calls):
        calls = [{"name": name, "args": args, "id": f"call-{next(self._ids)}"} for name, args in calls]
        with working_on(self.turn, Job("job-1", "coder")):
            state = await self._graph.ainvoke({"messages": [AIMessage("", tool_calls=calls)]})
        return state["messages"][1:]

    async def call(self, name, **args):
        return (await self.step((name, args)))[0].content

    async def run(self, command):
        return await self.call("execute", command=command)

    async def write(self, path, content):
        return await self.call("write_file", file_path=path, content=content)

    async def stored(self):
        return {path: await self.turn.files.read(path) for path in await self.turn.files.listing()}

    async def receipt(self):
        return (await self.turn.ledger.runs())[-1]


@pytest.fixture(scope="session", params=["bubblewrap", "landlock"])
def backend(request):
    skip_unless_available(request.param)
    return request.param


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def probe_once(monkeypatch, remembered_probe):
    """Probe each backend once a session. The tests of start-up override this."""
    monkeypatch.setattr("agents.sandbox.sandbox.probe", remembered_probe)


@pytest.fixture
async def new_coder(home):
    sandboxes = []

    async def new_coder(backend=None, turn=None, **settings):
        sandboxes.append(await open_sandbox(replace(SandboxConfig(home, backend), **settings)))
        return Coder(sandboxes[-1], turn or standalone_turn("thread-1"))

    yield new_coder
    for sandbox in sandboxes:
        await sandbox.close()


@pytest.fixture
async def coder(new_coder, backend):
    """A coder on each backend in turn."""
    return await new_coder(backend)


@pytest.fixture
async def any_coder(new_coder):
    """A coder on the backend that the probe picks."""
    coder = await new_coder()
    if not coder.sandbox.check().ok:
        pytest.skip("no sandbox works here: install bubblewrap")
    return coder
