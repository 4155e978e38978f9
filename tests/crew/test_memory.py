"""What lasts: long threads, memories and schedules."""

import re

import pytest

from tests.fakes.model import call
from tests.platforms.driver import Thread
from tests.rig.scripts import echo, on_both_databases, on_both_platforms, relay, requests_of, soul_of, team


def remembering(request):
    if match := re.search(r"remember (person|channel) (.*)", request.asked):
        return relay(request) or call("remember", fact=match[2], owner=match[1])
    return "OK"


async def knows(crew, model, fact, **where):
    await crew.ask("Hello", **where)
    return fact in model.requests[-1].text


@on_both_databases
async def test_old_turns_are_summarised_and_the_prompt_stops_growing(crew, model):
    def script(request):
        if soul_of(request) == "summariser":
            return "The name is Lovelace." if "Lovelace" in request.text else "Nothing."
        return "OK " * 100

    model.script = script
    lines = ["My name is Lovelace", *(f"Turn {n} " + "word " * 60 for n in range(100))]

    await crew.cli("chat", typed="\n".join(lines))

    prompts = requests_of(model, "orchestrator")
    assert len(prompts) == 101
    assert "The name is Lovelace." in prompts[-1].text
    assert "Turn 98 " in prompts[-1].text
    assert max(len(request.messages) for request in prompts) <= 63
    assert 3 <= len(requests_of(model, "summariser")) <= 5


@on_both_databases
async def test_a_memory_holds_in_later_threads_until_it_is_forgotten(crew, model):
    model.script = remembering
    await crew.start()
    await crew.ask("remember channel We deploy on Fridays")
    await crew.restart()

    assert await knows(crew, model, "Fridays", by="bob")
    assert not await knows(crew, model, "Fridays", channel="random")

    [memory] = re.findall(r"[0-9a-f]{6}", (await crew.ask("memories")).text)
    await crew.ask(f"forget {memory}")
    assert not await knows(crew, model, "Fridays")


@on_both_platforms
async def test_what_was_told_in_private_never_appears_elsewhere(crew, chat, model):
    chat.channel("board", private=True)
    model.script = remembering
    await crew.start()
    await crew.ask("remember person I am leaving", dm=True)
    await crew.ask("remember channel I am ill", dm=True)
    await crew.ask("remember person I want a raise", channel="board")
    await crew.ask("remember person I like tabs")

    assert await knows(crew, model, "I like tabs", channel="random")
    assert not re.search("leaving|am ill|raise", model.requests[-1].text + (await crew.ask("memories")).text)
    assert not await knows(crew, model, "I like tabs", by="bob")
    assert await knows(crew, model, "raise", channel="board")
    assert not await knows(crew, model, "raise", channel="board", by="bob")
    await crew.ask("new", dm=True)
    assert await knows(crew, model, "leaving", dm=True)


async def test_a_souls_notes_are_its_own(crew, model):
    model.script = team(
        orchestrator=[[call("coder", task="Go"), call("researcher", task="Go")], "Done."],
        coder=[call("remember", fact="Indent with tabs"), "Noted."],
        researcher="Nothing.",
    )
    await crew.start()
    await crew.ask("First")
    model.requests.clear()

    await crew.ask("Second")

    assert {soul_of(request) for request in model.requests if "Indent with tabs" in request.text} == {"coder"}


def scheduling(cron):
    return lambda r: (
        echo(r) if "due now" in r.asked else relay(r) or call("schedule", cron=cron, request="Brief us")
    )


@pytest.mark.parametrize("cron", ["every Monday", "* * * * * *", "0 9 31 2 *"])
async def test_a_schedule_that_cannot_work_is_refused(crew, model, cron):
    model.script = scheduling(cron)
    await crew.start()

    assert "five-field cron" in (await crew.ask("Schedule it")).text
    assert "Nothing is scheduled" in (await crew.ask("schedules")).text


@pytest.mark.parametrize("platform", ["discord"])
async def test_what_was_told_in_a_private_thread_stays_out_of_its_channel(crew, chat, model):
    await crew.start()
    secret = Thread(
        chat.channel_id(), chat.open_thread(chat.channel_id(), chat.new_id(), "Secret", private=True)["id"]
    )
    model.script = remembering
    await crew.ask("remember channel We buy Acme", thread=secret, mention=True)
    await crew.ask("remember person I am leaving", thread=secret)
    model.script = scheduling("0 9 * * 1")
    await crew.ask("Every Monday", thread=secret)
    model.script = remembering

    assert await knows(crew, model, "We buy Acme", thread=secret)
    assert not await knows(crew, model, "We buy Acme")
    assert "leaving" not in model.requests[-1].text
    assert "Nothing is scheduled" in (await crew.ask("schedules")).text
