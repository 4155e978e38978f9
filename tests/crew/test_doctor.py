import asyncio
import sys

import pytest

from tests.fakes.model import Fail, call
from tests.fakes.tavily import result
from tests.rig.postgres import new_database
from tests.rig.scripts import on_postgres, team

POET = "---\ndescription: Writes verse.\n{}\n---\nRhyme."
TOOLS = 'def rhyme(word: str) -> str:\n    """Find a rhyme."""\n    return word\n'


@pytest.fixture(autouse=True)
def sound_and_quick(crew, model):
    crew.env["THREADCREW_SANDBOX"] = "none"
    del crew.constants["agents.sandbox.sandbox.probe"]
    model.script = lambda request: (
        call("echo", word="ready") if "echo" in request.tools and not request.results else "OK"
    )


def lines(doctor, mark):
    """What it says of each check with this mark, by the check's name."""
    found = {}
    for line in doctor.out.replace("\n      ", " ").splitlines():
        if line.startswith(mark):
            name, _, detail = line.removeprefix(mark).strip().partition(": ")
            found[name] = f"{found.get(name, '')} {detail}".strip()
    return found


async def faults(crew, *arguments, **env):
    doctor = await crew.cli("doctor", *arguments, **env)
    assert (doctor.code, doctor.err) == (1, ""), doctor.out
    return lines(doctor, "FAIL")


@pytest.mark.parametrize(("platform", "database"), [("slack", "sqlite"), ("discord", "postgres")])
async def test_a_sound_set_up_passes_beside_a_running_bot(crew, chat, model, tavily):
    server = f"mcp:\n  clock:\n    command: {sys.executable} -m mcp_server_time --local-timezone UTC"
    crew.soul(
        "poet", POET.format(f"model: openai:scripted\nfallbacks: [openai:spare]\n{server}"), tools_py=TOOLS
    )
    tavily.script = [result("https://example.com", "A page.")]
    await crew.start()

    doctor = await crew.cli("doctor", THREADCREW_SANDBOX=None)

    assert doctor.code == 0, doctor.out
    passed = lines(doctor, "ok")
    assert {"settings", "souls", "database", "search", "sandbox", chat.name.title()} < set(passed)
    assert "signed in as" in passed[chat.name.title()]
    assert [name for name in passed if name.startswith(f"{chat.name.title()} ")] == []
    assert "MB of memory" in passed["sandbox"]
    assert passed["tools.py of poet"] == "rhyme"
    assert "get_current_time" in passed["MCP server clock of poet"]
    assert [request.model for request in model.requests] == ["scripted", "scripted", "spare", "spare"]
    assert [request.results for request in model.requests] == [[], ["ready"]] * 2
    assert all({"rhyme", "echo"} < set(request.tools) for request in model.requests)
    assert all("get_current_time" in " ".join(request.tools) for request in model.requests)
    assert len(tavily.requests) == 1
    assert (await crew.ask("Still there?")).text == "OK"


async def test_a_model_is_tried_with_every_tool_that_its_souls_offer_it(crew, model):
    await crew.cli("doctor")
    tried = model.requests[0].body["tools"]
    model.requests.clear()
    model.script = team(
        orchestrator=[[call("researcher", task="Look"), call("coder", task="Run")], "OK"],
        researcher="Seen.",
        coder="Ran.",
    )
    await crew.start()

    await crew.ask("Look and run")

    assert len(model.requests) >= 4
    assert [tool for request in model.requests for tool in request.body["tools"] if tool not in tried] == []


async def test_a_warning_is_shown_and_is_no_fault(crew, model):
    model.reasoning = "claude"
    sound = model.script
    model.script = lambda request: Fail(400) if "reasoning_details" in str(request.body) else sound(request)

    doctor = await crew.cli("doctor")

    assert doctor.code == 0
    assert "refuses its own reasoning" in lines(doctor, "warn")["model openai:scripted"]


async def test_having_no_chat_token_is_no_fault(crew):
    doctor = await crew.cli("doctor", SLACK_BOT_TOKEN=None, SLACK_APP_TOKEN=None)

    assert doctor.code == 0
    assert "threadcrew chat" in lines(doctor, "ok")["chat"]


BROKEN = {
    "a revoked bot token": ({"SLACK_BOT_TOKEN": "xoxb-revoked"}, "Slack bot token", "SLACK_BOT_TOKEN"),
    "a revoked app token": ({"SLACK_APP_TOKEN": "xapp-revoked"}, "Slack app token", "SLACK_APP_TOKEN"),
    "one Slack token": ({"SLACK_APP_TOKEN": None}, "settings", "SLACK_APP_TOKEN is missing"),
    "no model": (
        dict.fromkeys(["THREADCREW_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"]),
        "model",
        "OPENROUTER_",
    ),
    "a model with no provider": ({"THREADCREW_MODEL": "gpt"}, "model", "provider:name"),
    "an unknown sandbox": ({"THREADCREW_SANDBOX": "docker"}, "sandbox", "bubblewrap"),
    "SQLite on a disposable disk": ({"DYNO": "worker.1"}, "database", "POSTGRES_URI"),
    "a cap in words": ({"THREADCREW_MONTH_DOLLARS": "lots"}, "settings", "THREADCREW_MONTH_DOLLARS"),
}


@pytest.mark.parametrize("case", BROKEN)
async def test_a_broken_set_up_is_named_with_its_fix_and_nothing_else_is_blamed(crew, case):
    env, name, fix = BROKEN[case]

    found = await faults(crew, **env)

    assert list(found) == [name]
    assert fix in found[name]


async def test_many_faults_at_once_are_each_named(crew, chat, model, tavily):
    chat.withhold("files:read")
    tavily.key = "tvly-another-key"
    replies = {"scripted": Fail(401), "chatty": "I would rather talk.", "gone": Fail(404)}
    model.script = lambda request: replies[request.model]
    more = "fallbacks: [openai:chatty, openai:gone]\nmcp:\n  clock:\n    command: no-such-program"
    crew.soul("poet", POET.format(more), tools_py=f"import no_such_package\n{TOOLS}")
    crew.home.mkdir()
    (crew.home / "threadcrew.db").write_text("This is no database. " * 20)

    found = await faults(crew, THREADCREW_MAX_TURNS="0")

    expected = {
        "settings": "THREADCREW_MAX_TURNS",
        "Slack scope files:read": "reinstall",
        "database": "backup",
        "model openai:scripted": "OPENAI_API_KEY",
        "model openai:chatty": "did not call a tool",
        "model openai:gone": "gone",
        "search": "TAVILY_API_KEY",
        "tools.py of poet": "no_such_package",
        "MCP server clock of poet": "install it",
    }
    assert found.keys() == expected.keys()
    assert [name for name, fix in expected.items() if fix not in found[name]] == []


@pytest.mark.parametrize("platform", ["discord"])
async def test_a_missing_intent_is_named(crew, chat):
    chat.withhold("message_content")

    assert "Turn on Message Content Intent" in (await faults(crew))["Discord Message Content intent"]


@on_postgres
async def test_a_missing_database_is_named_without_its_password(crew, postgres_server):
    uri = new_database(postgres_server).replace("postgres@", "postgres:the-password-of-it@") + "_gone"

    found = await faults(crew, POSTGRES_URI=uri)

    assert "does not exist" in found["database"]
    assert "the-password-of-it" not in crew.processes[-1].out


async def test_a_broken_soul_does_not_hide_the_model(crew, model):
    crew.soul("poet", POET.format("tools: [web_serch]"))
    model.script = lambda _: Fail(401)

    found = await faults(crew)

    assert "did you mean `web_search`" in found["souls"]
    assert "model openai:scripted" in found


async def test_a_part_with_a_refused_setting_is_not_tried_on_its_default(crew, model):
    found = await faults(
        crew, OPENAI_API_KEY="two words", DATABASE_URL="mysql://here", SLACK_BOT_TOKEN="xoxp-1"
    )

    assert found["model openai:scripted"] == "not tried until OPENAI_API_KEY is right"
    assert found["database"] == "not tried until POSTGRES_URI is right"
    assert "starts with xoxb-" in found["settings"]
    assert not model.requests
    assert "sandbox" in lines(crew.processes[-1], "ok")


async def test_what_never_answers_is_given_up_on(crew, model):
    model.script = lambda _: asyncio.Event().wait()
    crew.soul("poet", POET.format(""), tools_py=f"import time\ntime.sleep(3600)\n{TOOLS}")

    found = await faults(crew, "--seconds", "2")

    assert "No result in 2 s" in found["model openai:scripted"]
    assert "No result in 2 s" in found["tools.py of poet"]


async def test_an_error_shows_no_secret_and_sends_no_terminal_control(crew):
    leak = "import os\nraise ValueError('\\x1b]0;title\\x07' + os.environ['OPENAI_API_KEY'])\n"
    crew.soul("poet", POET.format(""), tools_py=leak + TOOLS)

    assert (await faults(crew))["tools.py of poet"].endswith("ValueError: ]0;title[secret]")
