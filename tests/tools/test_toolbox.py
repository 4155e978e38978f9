"""What happens around each call: secrets, exceptions, threads and names."""

import asyncio
import json
import sys
from urllib.parse import quote

import pytest

from agents.seam import ModelUnavailable
from agents.web.tools import PAGE_PART
from tests.fakes.model import call
from tests.fakes.site import Page
from tests.fakes.tavily import result
from tests.souls import small_server

FUNCTIONS = '''
import threading
from agents.seam import ModelUnavailable

entered, release = threading.Semaphore(0), threading.Event()

def repeat(text: str) -> str:
    """Give the text back."""
    return text

def settings(fails: bool = False) -> dict:
    """Give the settings."""
    if fails:
        raise KeyError("SECRET")
    return {"token": "SECRET"}

def unavailable() -> str:
    """Ask a model that is away."""
    raise ModelUnavailable("Away.")

def slow(number: int) -> bool:
    """Wait."""
    entered.release()
    return release.wait(60)

def calculate(expression: str) -> str:
    """The operator's own."""
    return "Mine."
'''


@pytest.fixture
def team(team):
    team.write("orchestrator/tools.py", FUNCTIONS.replace("SECRET", team.secret))
    return team


async def test_no_tools_result_holds_a_secret_in_the_ledger_a_checkpoint_or_a_prompt(team, site):
    secret = team.secret
    team.tavily.script = [result(f"https://example.org/?key={quote(secret, safe='')}", secret, secret)]
    site.pages["/"] = Page("a" * (PAGE_PART - 15) + secret + " and so on" * 9, "text/plain")
    await team.turn.files.save({"env.txt": secret.encode(), "show.sh": f"echo {secret}".encode()})
    await team.start(sandbox=None)
    calls = [
        call("web_search", query="x"),
        call("read_page", url=site.url()),
        call("read_file", file_path="env.txt"),
        call("execute", command="bash show.sh; base64 env.txt"),
        call("settings"),
        call("settings", fails=True),
    ]

    await team.say("Look", calls)

    assert ["[secret]" in text for text in team.results] == [True] * 6
    assert team.results[3].count("[secret]") == 2
    checkpoints = await team.storage.checkpoints.aget_tuple(
        {"configurable": {"thread_id": team.turn.thread_id, "turn": team.turn.id}}
    )
    assert "[secret]" in repr(checkpoints)
    assert "sk-live" not in repr([team.turn.ledger.entries, checkpoints, team.model.requests])


async def test_an_exception_is_logged_with_the_tools_name_and_its_traceback(team, caplog):
    await team.start()
    await team.say("Go", call("settings", fails=True))
    assert team.results == ["Error: KeyError: '[secret]'"]
    assert "the tool settings of orchestrator failed" in caplog.text
    assert 'tools.py", line 14, in settings' in caplog.text


async def test_a_models_outage_is_no_tools_error(team):
    await team.start()
    with pytest.raises(ModelUnavailable):
        await team.say("Go", call("unavailable"))


async def test_an_empty_result_is_named(team):
    await team.start()
    await team.say("Go", call("repeat", text=""))
    assert team.results == ["(The tool returned nothing.)"]


async def test_slow_functions_leave_the_loops_own_threads_free(team):
    await team.start()
    source = str(team.folder / "souls/orchestrator/tools.py")
    [module] = [
        m for name, m in sys.modules.copy().items() if name.endswith(".tools") and m.__file__ == source
    ]
    turn = asyncio.create_task(team.say("Go", [call("slow", number=n) for n in range(16)]))
    try:
        async with asyncio.timeout(30):
            for _ in range(16):
                assert await asyncio.to_thread(module.entered.acquire, timeout=30)
    finally:
        module.release.set()
    await turn
    assert team.results == ["true"] * 16


async def test_a_function_named_calculate_replaces_the_built_in_tool(team):
    await team.start()
    await team.say("Go", call("calculate", expression="1 + 1"))
    assert team.results == ["Mine."] and team.model.requests[-1].tools.count("calculate") == 1


async def test_a_soul_named_calculate_replaces_it_too_and_may_use_built_in_souls(team):
    team.write("orchestrator/tools.py", "")
    team.write("../built-in/scout/SOUL.md", "---\ndescription: Looks.\ntools: calculate\n---\nYou look.")
    team.soul("calculate", "tools: scout")
    await team.start()
    await team.say("Go", call("calculate", task="Add"), call("scout", task="Look"), "Looked.", "Added.")
    assert team.results == ["Added."]


async def test_a_server_named_calculate_keeps_its_name(team):
    team.write("orchestrator/tools.py", "")
    server = {"command": sys.executable, "args": [small_server.__file__]}
    team.soul("orchestrator", f"tools: calculate\nmcp: {json.dumps({'calculate': server})}")
    await team.start()
    await team.say("Go")
    assert "calculate__echo" in team.model.requests[-1].tools
    assert "calculate" not in team.model.requests[-1].tools
