"""A turn's record, as the operator and the thread see it."""

import json
import re

import pytest

from tests.fakes.model import call
from tests.fakes.site import FakeSite, article
from tests.rig.deployment import eventually
from tests.rig.ops import ops
from tests.rig.scripts import Held, everywhere, team


@pytest.fixture
async def page(crew):
    async with FakeSite({"/mill": article("The mill", *["The mill made 1,200 tonnes in 2019."] * 5)}) as site:
        crew.env["THREADCREW_FETCH_ALLOW"] = site.address
        yield site.url("/mill")


async def only_thread(crew):
    return crew.sql("SELECT key FROM crew_threads")[0][0]


async def shown(crew, *options):
    done = await crew.cli("threads", "show", await only_thread(crew), *options, OPENAI_BASE_URL=None)
    assert (done.code, done.err) == (0, "")
    return done.out


@everywhere
async def test_a_turn_that_is_killed_twice_has_each_step_once(crew, chat, model, page, tavily):
    secret = crew.env["OPENAI_API_KEY"]
    ops(crew, "needs_approval: [deploy]")
    mended = Held(f"It made 1,200 tonnes [in 2019]({page}).")

    def researcher(request):
        if "evidence check" in request.asked:
            return mended(request)
        steps = [call("web_search", query="mill output"), call("read_page", url=page)]
        return [*steps, f"It made 1,700 tonnes [in 2019]({page})."][len(request.results)]

    model.script = team(
        orchestrator=[call("researcher", task="The mill's output"), call("ops", task="Ship it"), "Shipped."],
        researcher=researcher,
        other=[call("deploy", version=f"v2 {secret}"), "Status: done"],
    )
    await crew.start()
    asked = await chat.say(f"Look at {page} and ship", mention=True)
    await chat.until(lambda: mended.calls)
    await crew.restart(kill=True)
    mended.release()
    question = await crew.answer(asked)
    await crew.idle()
    (crew.folder / "slow").touch()
    await chat.press(question, "Approve")
    await eventually((crew.folder / "deploys").exists)
    await crew.processes[-1].kill()
    assert "ops used deploy, not finished" in await shown(crew)
    (crew.folder / "slow").unlink()
    await crew.start()
    await crew.answer(asked, 2)
    await crew.idle()
    await crew.ask("yes", thread=asked.thread)
    await crew.idle()

    [turn] = json.loads(await shown(crew, "--json"))["turns"]
    assert [(step["kind"], step.get("soul"), step.get("tool")) for step in turn["steps"]] == [
        ("task", "researcher", None),
        ("tool", "researcher", "web_search"),
        ("tool", "researcher", "read_page"),
        ("send-back", "researcher", None),
        ("task", "ops", None),
        ("approval", None, None),
        ("tool", "ops", "deploy"),
        ("approval", None, None),
    ]
    task, search, read, sent_back, _, approval, deploy, again = turn["steps"]
    assert [step["subject"] for step in (task, search, read)] == ["The mill's output", "mill output", page]
    assert "1,700" in sent_back["subject"]
    assert (approval["reply"], again["reply"], approval["replied_by"]["name"]) == ("Approve", "yes", "ada")
    assert approval["replied_at"] <= again["replied_at"]
    assert (deploy["arguments"], deploy["status"]) == ('{"version": "v2 [secret]"}', "ok")
    assert turn["answer"].startswith("Shipped.")
    assert secret not in str(crew.sql("SELECT * FROM crew_steps"))

    short = (await crew.ask("trace", thread=asked.thread, by="grace", mention=True)).text
    for part in ("searched for `mill output`", f"read `{page}`", "sent back", "ada replied", "used `deploy`"):
        assert part in short
    assert "v2" not in short

    assert (await crew.cli("forget", "--thread", await only_thread(crew), "--yes")).code == 0
    for table in ("steps", "turns", "answer_posts"):
        assert crew.sql(f"SELECT * FROM crew_{table}") == []
    assert [name for _, name in crew.sql("SELECT * FROM crew_names")] == ["#general"]


async def test_trace_shows_a_silent_turn_but_nothing_that_was_put_aside(crew, chat, model):
    model.script = team(orchestrator=[call("search_chat", query="sevens"), "Forty-two."])
    await crew.start()
    await crew.ask("Six sevens?", dm=True)
    assert "searched the chat for `sevens`" in (await crew.ask("Trace.", dm=True)).text
    await crew.ask("new", dm=True)
    assert "not worked on anything" in (await crew.ask("trace", dm=True)).text

    answer = await crew.ask("Six sevens?")
    model.script = lambda _: call("stay_silent", note="only for the next run")
    await chat.say("thanks", thread=answer.thread)
    await eventually(lambda: crew.sql("SELECT 1 FROM crew_turns WHERE ending = 'silent' AND state = 'done'"))
    short = (await crew.ask("trace", thread=answer.thread)).text

    assert re.search(r"stayed silent.*last one that I posted.*sevens", short, re.DOTALL)
    assert "next run" not in short
