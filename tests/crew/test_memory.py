"""What lasts: long threads, memories and schedules."""

import re
from datetime import UTC, datetime, timedelta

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
    assert max(len(request.messages) for request in prompts) <= 62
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


@on_both_databases
async def test_a_schedule_that_came_due_while_it_was_down_fires_once(crew, chat, model):
    chat.person("ada", timezone="Asia/Tokyo")
    due = datetime.now(UTC) + timedelta(hours=9) - timedelta(minutes=30)
    model.script = scheduling(f"{due.minute} {due.hour} * * *")
    await crew.start()
    made = await crew.ask("Every day, brief us")
    assert "Asia/Tokyo" in made.text
    await crew.processes[0].kill()
    crew.sql("UPDATE crew_schedules SET due = due - 3 * 86400")

    for _ in range(2):
        await crew.restart()
        assert "ada: Brief us" in (await crew.answer(made, 2)).text
    listed = await crew.ask("schedules", thread=made.thread)

    assert len(crew.texts(made.thread)) == 3
    assert "schedule" not in model.requests[-1].tools
    [name] = re.findall(r"\b[0-9a-f]{6}\b", listed.text)
    assert "no such schedule" in (await crew.ask(f"cancel {name}", by="bob")).text
    assert "Cancelled: 1" in (await crew.ask(f"cancel {name}")).text
    assert "Nothing is scheduled" in (await crew.ask("schedules")).text


@pytest.mark.parametrize("database", ["postgres"])
async def test_a_schedule_fires_once_across_workers(crew, model):
    model.script = scheduling("* * * * *")
    await crew.start()
    await crew.start()
    made = await crew.ask("Every minute, brief us")

    await crew.answer(made, 2, timeout=150)
    await crew.ask("cancel all", thread=made.thread)

    ticks = crew.sql("SELECT sent_at FROM crew_inbox WHERE kind = 'schedule'")
    assert len(set(ticks)) == len(ticks) == sum("Brief us" in text for text in crew.texts(made.thread))


@pytest.mark.parametrize("cron", ["every Monday", "* * * * * *", "0 9 31 2 *"])
async def test_a_schedule_that_cannot_work_is_refused(crew, model, cron):
    model.script = scheduling(cron)
    await crew.start()

    assert "five-field cron" in (await crew.ask("Schedule it")).text
    assert not crew.sql("SELECT 1 FROM crew_schedules")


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


async def test_a_schedule_ends_when_its_owner_is_no_longer_allowed(crew, chat, model):
    model.script = scheduling("0 * * * *")
    process = await crew.start()
    made = await crew.ask("Every hour")
    await process.terminate()
    crew.sql("UPDATE crew_schedules SET due = 0")

    await crew.start(THREADCREW_ALLOW_PEOPLE=chat.user_id("bob"))

    assert "I ended your schedule" in (await crew.answer(made, 2)).text
    assert not crew.sql("SELECT 1 FROM crew_schedules")
