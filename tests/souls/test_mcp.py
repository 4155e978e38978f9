import asyncio
import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import uvicorn
from aiohttp import web
from aiohttp.test_utils import TestServer, unused_port
from mcp.server.fastmcp import FastMCP

from agents.tools.mcp import Servers, Timeouts
from tests.souls import small_server

SMALL = {"command": sys.executable, "args": [str(Path(small_server.__file__))]}
QUICK = Timeouts(start=60, ping=0.1, first_retry=0.05, longest_retry=0.2)
TOKEN = "token-of-the-${OTHER}-server"


class Running:
    def __init__(self, folder):
        self.folder = folder

    async def start(self, mcp, keys="", timeouts=QUICK):
        self.folder.soul("clock", f"mcp: {json.dumps(mcp)}\n{keys}")
        self.soul = self.folder.load()["clock"]
        self.servers = Servers({"TOKEN": TOKEN, "OTHER": "not for it"}, timeouts)
        await self.servers.start({"clock": self.soul})

    def up(self):
        return list(self.servers.tools(self.soul))

    def tools(self):
        return {tool.name: tool for tools in self.servers.tools(self.soul).values() for tool in tools}

    async def call(self, name, **arguments):
        return await self.tools()[name].ainvoke(
            {"type": "tool_call", "id": "1", "name": name, "args": arguments}
        )

    async def until_up(self, *names):
        async with asyncio.timeout(60):
            while self.up() != list(names):
                await asyncio.sleep(0.01)


@pytest.fixture
async def running(folder):
    running = Running(folder)
    yield running
    await running.servers.close()


def over_http(port):
    async def post(request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.Response(status=401)
        reply = small_server.answer(await request.json())
        return web.json_response(reply) if reply else web.Response(status=202)

    app = web.Application()
    app.router.add_post("/mcp", post)
    return TestServer(app, port=port)


async def test_a_server_that_others_wrote_converts_a_time(running):
    await running.start({"time": {"command": f"{sys.executable} -m mcp_server_time --local-timezone UTC"}})
    result = await running.call(
        "time__convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo"
    )
    assert "T21:00:00+09:00" in result.text
    assert (await running.call("time__get_current_time", timezone="Nowhere")).status == "error"
    assert [check.ok for check in running.servers.checks()] == [True]


async def test_a_server_gets_only_its_own_secrets_and_cannot_pass_them_on(running, monkeypatch):
    monkeypatch.setenv("OTHER", "not for it")
    await running.start({"small": SMALL | {"env": ["TOKEN"]}})
    told = (await running.call("small__environment")).text
    assert json.loads(told)["TOKEN"] == "${TOKEN}"
    assert "not for it" not in told
    await running.servers.close()
    assert not psutil.pid_exists(json.loads(told)["pid"])


async def test_tool_names_suit_model_apis_and_still_reach_their_tools(running):
    await running.start({"small": SMALL})
    assert len(running.tools()) == len(small_server.TOOLS)
    assert all(re.fullmatch(r"small__[\w-]{1,57}", name) for name in running.tools())
    reached = {
        json.loads((await running.call(name)).text)["name"] for name in running.tools() if "files" in name
    }
    assert reached == {"files.read", "files/read"}


async def test_arguments_arrive_whatever_their_names(running):
    arguments = {"config": "a", "runtime": "b", "callbacks": "c", "run_manager": "d", "args": ["e"]}
    await running.start({"small": SMALL})
    assert json.loads((await running.call("small__echo", **arguments)).text)["arguments"] == arguments


async def test_servers_that_cannot_start_say_why_and_leave_the_others_alone(running, caplog):
    crash = {"args": ["-c", "import os; exit('bad key ' + os.environ['TOKEN'])"], "env": ["TOKEN"]}
    await running.start(
        {
            "missing": {"command": "no-such-command"},
            "keyless": SMALL | {"env": ["UNSET"]},
            "crashes": SMALL | crash,
            "misspelt": SMALL,
            "small": SMALL,
        },
        "needs_approval: [misspelt__ecko, small__echo]",
    )
    assert running.up() == ["small"]
    missing, keyless, crashes, misspelt, _ = (check.detail for check in running.servers.checks())
    assert "`no-such-command` was not found" in missing
    assert "set UNSET" in keyless
    assert "bad key ${TOKEN}" in crashes
    assert "did you mean `misspelt__echo`?" in misspelt
    assert TOKEN not in caplog.text


async def test_a_server_that_hangs_at_start_holds_nothing_up_and_is_ended(running):
    before = set(psutil.Process().children())
    hangs = SMALL | {"args": ["-c", "import time; time.sleep(600)"]}
    await running.start({"hangs": hangs, "small": SMALL}, timeouts=replace(QUICK, start=0.1))
    await running.until_up("small")
    assert [check.ok for check in running.servers.checks()] == [False, True]
    await running.servers.close()
    assert set(psutil.Process().children()) <= before


async def test_a_call_has_a_time_limit(running):
    await running.start({"small": SMALL | {"timeout": 0.2}}, timeouts=replace(QUICK, ping=30))
    result = await running.call("small__hang")
    assert (result.status, result.text) == ("error", "small gave no answer in 0.2 s")


async def test_a_server_that_dies_fails_the_call_and_comes_back(running):
    await running.start({"small": SMALL})
    stale = running.tools()["small__echo"]
    assert (await running.call("small__die")).status == "error"
    await running.until_up()
    assert "small" in (await stale.ainvoke({"id": "1", "args": {}})).text
    await running.until_up("small")
    assert (await running.call("small__echo")).status == "success"


async def test_an_http_server_joins_when_it_is_up_and_leaves_when_it_goes(running):
    port = unused_port()
    url = f"http://127.0.0.1:{port}/mcp"
    await running.start({"web": {"url": url, "headers": {"Authorization": "Bearer ${TOKEN}"}}})
    assert running.up() == []
    async with over_http(port):
        await running.until_up("web")
        assert "hello" in (await running.call("web__echo", text="hello")).text
    await running.until_up()


async def test_an_http_server_that_refuses_the_key_is_reported(running):
    async with over_http(unused_port()) as server:
        await running.start({"web": {"url": str(server.make_url("/mcp"))}})
        assert "HTTP 401" in running.servers.checks()[0].detail


@pytest.mark.parametrize("keys", [{"type": "sse"}, {}])
async def test_a_server_over_the_older_http_transport_is_reached(running, keys):
    port = unused_port()
    server = FastMCP("old")
    server.add_tool(lambda word: word.upper(), "shout")
    serving = uvicorn.Server(uvicorn.Config(server.sse_app(), port=port, log_config=None, lifespan="off"))
    task = asyncio.create_task(serving.serve())
    try:
        await running.start({"old": {"url": f"http://127.0.0.1:{port}/sse"} | keys})
        await running.until_up("old")
        assert (await running.call("old__shout", word="hi")).text == "HI"
    finally:
        await running.servers.close()
        serving.should_exit = True
        await task
