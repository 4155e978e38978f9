import re
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from tests.fakes.model import Fail, call
from tests.rig.deployment import eventually
from tests.rig.scripts import echo, on_both_databases, on_postgres, relay


def scheduling(cron="0 * * * *", run=echo):
    return lambda r: (
        run(r) if "due now" in r.asked else relay(r) or call("schedule", cron=cron, request="Brief us")
    )


@pytest.fixture
def tick(crew):
    """Bring the schedule due, at a minute that it has not fired at, and wait for what follows."""
    crew.constants["bot.engine.clock.TICK_SECONDS"] = 0.05
    minutes = count(1)

    async def tick():
        await crew.idle()
        crew.sql(f"UPDATE crew_schedules SET due = 0, cron = '{next(minutes)} * * * *'")
        await eventually(lambda: not crew.sql("SELECT 1 FROM crew_schedules WHERE due = 0"))
        await crew.idle()

    return tick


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


@on_postgres
async def test_a_schedule_fires_once_across_workers(crew, model, tick):
    model.script = scheduling()
    await crew.start()
    await crew.start()
    made = await crew.ask("Every hour, brief us")

    for _ in range(3):
        await tick()

    assert sum("due now" in text for text in crew.texts(made.thread)) == 3


@pytest.mark.parametrize("why", ["not allowed", "deactivated"])
async def test_a_schedule_ends_when_its_owner_may_no_longer_ask(crew, chat, model, tick, why):
    model.script = scheduling()
    await crew.start()
    made = await crew.ask("Every hour")
    if why == "deactivated":
        chat.deactivate("ada")
    await crew.restart(THREADCREW_ALLOW_PEOPLE=chat.user_id("ada" if why == "deactivated" else "bob"))

    await tick()

    assert "I ended your schedule" in crew.texts(made.thread)[1]
    assert not crew.sql("SELECT 1 FROM crew_schedules")


async def test_a_schedule_past_a_cap_says_so_once_and_goes_on_when_it_resets(crew, model, tick):
    model.tokens, model.script = (90, 10), scheduling()
    await crew.start(THREADCREW_PERSON_DAY_TOKENS=200)
    made = await crew.ask("Every hour")

    await tick()
    await tick()
    assert ["is paused" in text for text in crew.texts(made.thread)] == [False, True]
    assert len(model.requests) == 2

    crew.sql("DELETE FROM crew_totals")
    await tick()
    assert "due now" in crew.texts(made.thread)[2]


async def test_a_schedule_in_an_archived_channel_pauses_until_its_thread_takes_a_post(
    crew, chat, model, tick
):
    model.script = scheduling()
    await crew.start()
    made = await crew.ask("Every hour")
    chat.archive_channel()

    await tick()
    crew.sql("UPDATE crew_schedules SET due = 0, cron = '30 * * * *'")
    await crew.ask("help", channel="other")
    await crew.idle()
    assert len(model.requests) == 3

    chat.channel("general", archived=False)
    assert "paused: its thread took no post" in (await crew.ask("schedules", thread=made.thread)).text
    assert "due now" in (await crew.answer(made, 3)).text


@pytest.mark.parametrize("at_fault", ["model", "runtime"])
async def test_a_schedule_that_keeps_failing_pauses_until_a_retry_succeeds(crew, chat, model, tick, at_fault):
    model.script = scheduling(run=lambda _: Fail(401))
    await crew.start()
    made = await crew.ask("Every hour")
    if at_fault == "runtime":
        crew.sql("CREATE TRIGGER broken BEFORE INSERT ON crew_lines BEGIN SELECT RAISE(FAIL, 'no'); END")

    for _ in range(3):
        await tick()
    assert ["is paused" in text for text in crew.texts(made.thread)] == [False, False, False, True]

    model.script = scheduling()
    crew.sql("DROP TRIGGER IF EXISTS broken")
    await chat.press(crew.answers(made.thread)[-1], "Retry")
    assert "due now" in (await crew.answer(made, 5)).text
    assert "next on" in (await crew.ask("schedules")).text
