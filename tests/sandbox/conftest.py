import shutil
import sys
from dataclasses import replace
from itertools import count

import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from agents.context import Job, working_on
from agents.sandbox import SandboxConfig
from agents.sandbox.workshop import open_workshop
from agents.standalone import standalone_turn


class Coder:
    """Calls a workshop's tools through a plain ToolNode, as a model would."""

    def __init__(self, workshop, turn):
        self.workshop, self.turn, self._ids = workshop, turn, count()
        graph = StateGraph(MessagesState).add_node("tools", ToolNode(list(workshop.tools.values())))
        self._graph = graph.add_edge(START, "tools").compile()

    def in_thread(self, thread_id):
        return Coder(self.workshop, standalone_turn(thread_id))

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
    if sys.platform != "linux":
        pytest.skip(f"{request.param} needs Linux")
    if request.param == "bubblewrap" and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    return request.param


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
async def hire(home):
    workshops = []

    async def hire(backend=None, turn=None, **settings):
        workshops.append(await open_workshop(replace(SandboxConfig(home, backend), **settings)))
        return Coder(workshops[-1], turn or standalone_turn("thread-1"))

    yield hire
    for workshop in workshops:
        await workshop.close()


@pytest.fixture
async def coder(hire, backend):
    """A coder on each backend in turn."""
    return await hire(backend)


@pytest.fixture
async def any_coder(hire):
    """A coder on the backend that the probe picks."""
    coder = await hire()
    if not coder.workshop.check().ok:
        pytest.skip("no sandbox works here: install bubblewrap")
    return coder
