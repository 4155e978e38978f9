import asyncio
import json
import re
import subprocess
import sys

import httpx
import pytest

from tests.fakes.model import call
from tests.rig.postgres import free_port
from tests.rig.scripts import on_both_databases, relay, team

NO_MODEL = dict.fromkeys(["THREADCREW_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENROUTER_API_KEY"])


@pytest.fixture
def with_costs(crew, model):
    router = {"OPENROUTER_API_BASE": model.url, "OPENROUTER_API_KEY": "sk-or-the-routers-key"}
    crew.env |= {"THREADCREW_MODEL": "openrouter:scripted", **router}


async def printed(crew, *arguments, **env):
    done = await crew.cli(*arguments, **NO_MODEL, **env)
    assert (done.code, done.err) == (0, "")
    return done.out


def rows(text):
    return [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]


@on_both_databases
async def test_a_thread_is_listed_and_shown_turn_by_turn(crew, chat, model, with_costs):
    model.tokens, model.cost = (1000, 50), 0.01
    model.script = team(
        orchestrator=call("coder", task="Count", handoff=True),
        coder=[call("execute", command="echo 3"), "Status: done"],
    )
    await crew.start()
    first = await crew.ask("Count the files")
    await crew.idle()
    model.script = team(orchestrator=[call("ask_user", question="Which?"), relay])
    await crew.ask("Delete one", thread=first.thread, by="grace", mention=True)
    await crew.idle()
    await crew.ask("The oldest", thread=first.thread, by="grace")
    await crew.ask("help")
    await crew.idle()

    _, newest, (thread, _, turns, place, *about, began) = rows(await printed(crew, "threads"))
    shown = await printed(crew, "threads", "show", thread)

    assert (newest[-1], turns, began) == ("help", "2", "Count the files")
    assert about == ["#general", f"ada (slack:{chat.user_id('ada')})", "answered"]
    assert shown == await printed(crew, "threads", "show", place)
    _, one, two = re.sub(r"\d+\.\d s", "T", shown).split("\n\n")
    assert f"ada (slack:{chat.user_id('ada')})  answered in T" in one
    assert one.splitlines()[1:6] == [
        "  > Count the files",
        "  delegated to coder, T: Count",
        "  coder used execute, T: echo 3",
        "    → exit 0",
        "  < Done",
    ]
    assert one.splitlines()[-2:] == [
        "  orchestrator on openrouter:scripted: 1 model call, 1,000 tokens in, 50 out, $0.0100",
        "  coder on openrouter:scripted: 2 model calls, 2,000 tokens in, 100 out, $0.0200",
    ]
    assert "grace" in two
    assert re.search(r"asked: Which\?\n    → grace \(.*\) replied at .* UTC: The oldest", two)
    assert "older ones" in await printed(crew, "threads", "--limit", "1")
    filters = [
        "--person",
        "@Grace",
        "--channel",
        "general",
        "--outcome",
        "Answered",
        "--words",
        "ECHO oldest",
    ]
    found = json.loads(await printed(crew, "threads", *filters, "--since", "2024-01-01", "--json"))
    assert [each["id"] for each in found] == [thread]
    assert "has the person 'nobody'" in (await crew.cli("threads", "--person", "nobody")).err


async def test_what_people_wrote_cannot_drive_the_terminal_or_show_a_secret(crew):
    await crew.cli("chat", f"a\x1b]0;b\x07c\x9b2J\u202e\rd\n{crew.env['OPENAI_API_KEY']}")

    listed = (await crew.cli("threads")).out
    shown = (await crew.cli("threads", "show", "terminal:local:local:main")).out

    assert listed.endswith("a]0;bc2J d [secret]\n")
    assert "  > a]0;bc2J d [secret]\n" in shown


@on_both_databases
async def test_usage_adds_up_each_way_and_says_where_no_cost_was_given(crew, chat, model, with_costs):
    model.tokens, model.cost = (1000, 50), 0.25
    await crew.start()
    await crew.ask("One")
    await crew.ask("Two", by="grace")
    model.cost = None
    await crew.ask("Three", by="grace", dm=True)
    await crew.idle()

    report = await printed(crew, "usage", THREADCREW_MONTH_DOLLARS="0.5", THREADCREW_TURN_TOKENS="0")

    total, souls, models, people, channels, turns, caps, note = map(rows, report.split("\n\n"))
    whole = ["3", "3,000", "150", "$0.5000 and 1 call with no cost given"]
    assert total[0][0].endswith(f"3 model calls, 3,000 tokens in, 150 out, {whole[-1]}")
    assert (souls[1:], models[1:]) == ([["orchestrator", *whole]], [["openrouter:scripted", *whole]])
    assert [(row[0], row[1], row[-1]) for row in people[1:]] == [
        (f"slack:{chat.user_id('grace')}", "2", "grace"),
        (f"slack:{chat.user_id('ada')}", "1", "ada"),
    ]
    assert [row[4] for row in channels[1:]] == ["$0.5000", "no cost given"]
    assert [" in thread " in row[0] for row in turns[1:]] == [True] * 3
    assert caps[1] == ["THREADCREW_TURN_TOKENS, _DOLLARS", "none", "$5.00"]
    assert caps[2][-1] == f"2,100 tokens, $0.2500 today by grace (slack:{chat.user_id('grace')})"
    assert caps[-1][-2:] == ["$0.50", "3,150 tokens, $0.5000: used up"]
    assert "only towards the caps on tokens" in note[0][0]
    data = json.loads(await printed(crew, "usage", "--json"))
    assert (data["total"]["dollars"], data["by"]["channel"][0]["name"]) == (0.5, "#general")
    assert (data["caps"]["person_day"]["dollars"], data["caps"]["person_day"]["used_dollars"]) == (20, 0.25)


async def test_a_period_holds_its_first_and_last_day_whole(crew):
    assert await printed(crew, "threads") == "No threads yet.\n"
    march = 1_709_251_200
    for at in (march - 1, march, march + 2 * 86400 - 1, march + 2 * 86400):
        crew.sql(f"INSERT INTO crew_usage VALUES ({at}, 't', 'slack:U1', 'c', 'coder', 'm', 1, 1, 1, 0)")

    report = await printed(
        crew, "usage", "--since", "2024-03-01", "--until", "2024-03-02", "--by", "Soul", TZ="EST5"
    )

    assert rows(report)[-1] == ["coder", "2", "2", "2", "$2.0000"]
    assert "0 model calls" in await printed(crew, "usage")
    assert "--since" in (await crew.cli("usage", "--since", "2024-03-02", "--until", "2024-03-01")).err


@pytest.mark.parametrize("command", ["--help", "threads", "usage", "feedback"])
def test_a_report_does_not_load_the_agents(tmp_path, command):
    run = [sys.executable, "-X", "importtime", "-m", "bot", command]
    done = subprocess.run(
        run, cwd=tmp_path, env={"HOME": str(tmp_path)}, capture_output=True, text=True, check=True
    )

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert loaded.isdisjoint(["langgraph", "langchain_core", "slack_sdk", "discord"])
    assert command != "--help" or loaded.isdisjoint(["pydantic", "rich", "asyncio"])


async def test_health_follows_the_database_and_metrics_count_the_work(crew, model, cluster):
    model.tokens, port = (1000, 50), free_port()
    await crew.start(PORT=port, THREADCREW_HOST="127.0.0.1", POSTGRES_URI=cluster.uri)
    await crew.ask("Hello")

    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as http:

        async def when(path, wanted):
            async with asyncio.timeout(60):
                while not wanted(response := await http.get(path)):
                    await asyncio.sleep(0.1)
            return response

        assert (await when("/healthz", lambda r: r.status_code == 200)).json() == {
            "database": True,
            "slack": True,
        }
        metrics = await when(
            "/metrics", lambda r: 'turns_total{ending="answered",platform="slack"} 1.0' in r.text
        )
        assert 'threadcrew_tokens_total{model="openai:scripted",soul="orchestrator"} 1050.0' in metrics.text

        await asyncio.to_thread(cluster.crash)
        assert (await when("/healthz", lambda r: r.status_code == 503)).json()["database"] is False
        assert 'threadcrew_up{part="database"} 0.0' in (await http.get("/metrics")).text

        await asyncio.to_thread(cluster.start)
        await when("/healthz", lambda r: r.status_code == 200)


async def test_health_fails_while_the_socket_is_down(crew, chat):
    port = free_port()
    chat.fail("connect", status=500, times=1000)
    crew.spawn("run", PORT=port, THREADCREW_HOST="127.0.0.1")

    transport = httpx.AsyncHTTPTransport(retries=8)
    async with httpx.AsyncClient(transport=transport, trust_env=False, timeout=30) as http:
        health = await http.get(f"http://127.0.0.1:{port}/healthz")

    assert (health.status_code, health.json()["slack"]) == (503, False)
