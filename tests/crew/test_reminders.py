"""Reminders and watches, from the request to the post."""

import re
from datetime import datetime, timedelta

import pytest

from tests.fakes.model import Fail, call
from tests.fakes.site import FakeSite, Page
from tests.rig.deployment import eventually
from tests.rig.scripts import everywhere, on_both_platforms, relay, requests_of, team


@pytest.fixture(autouse=True)
def quick_clock(crew):
    crew.constants["bot.engine.clock.TICK_SECONDS"] = 0.05


def reminding(when_due):
    """A lead that works out "in 20 minutes" from the time that it is told."""

    def script(request):
        if "due now" in request.asked:
            return when_due
        now = datetime.fromisoformat(re.search(r"local time: \w+ (\S+ \S+)", request.text)[1])
        at = (now + timedelta(minutes=20)).isoformat()
        return relay(request) or call("schedule", request="Check the oven", at=at)

    return script


@everywhere
async def test_a_reminder_survives_a_restart_fires_once_and_pings_one_person(crew, chat, model):
    chat.person("ada", timezone="Asia/Tokyo")
    model.script = reminding(f"Check the oven! Tell {chat.tag('bob')} and @everyone.")
    await crew.start()
    made = await crew.ask("Remind me in 20 minutes to check the oven")
    [(due,)] = crew.sql("SELECT due FROM crew_schedules")
    assert due - datetime.now().timestamp() == pytest.approx(1200, abs=120)
    assert re.search(r"Scheduled: Check the oven \(once, on \w+day \d+ \w+ \d{4} at \d\d:\d\d", made.text)
    assert not made.pings

    await crew.processes[0].kill()
    crew.sql("UPDATE crew_schedules SET due = due - 5 * 86400")
    await crew.start()
    reminder = await crew.answer(made, 2)
    await crew.restart(kill=True)

    assert "Nothing is scheduled" in (await crew.ask("schedules", thread=made.thread)).text
    assert len(crew.texts(made.thread)) == 3
    assert reminder.text.count("Check the oven") == 1
    assert reminder.pings == [f"<@{chat.user_id('ada')}>"]
    assert "stay_silent" not in model.requests[-1].tools


async def test_a_reminder_is_delivered_whatever_stands_in_its_way(crew, chat, model):
    crew.constants["agents.models.backoff.FIRST_PAUSE"] = 0.01
    model.tokens = (90, 10)
    await crew.start(THREADCREW_PERSON_DAY_TOKENS=10_000)
    troubles = {"Fine.": "Fine.", "model": Fail(503, retry_after=600), "used up": None}

    for told, trouble in troubles.items():
        model.script = reminding(trouble)
        made = await crew.ask("Remind me in 20 minutes to check the oven")
        await crew.idle()
        if not trouble:
            crew.sql("UPDATE crew_totals SET tokens = 10000")
        crew.sql("UPDATE crew_schedules SET due = due - 1200")
        reminder = await crew.answer(made, 2)

        assert re.search(r"Reminder:\W+Check the oven", reminder.text)
        assert told in reminder.text
        assert reminder.pings == [f"<@{chat.user_id('ada')}>"]


@on_both_platforms
async def test_a_watch_stays_silent_twice_and_speaks_on_the_change(crew, model):
    def watch(request):
        """It knows the earlier state only from what it is told of the last run."""
        if "due now" not in request.asked:
            return relay(request) or call(
                "schedule", request="Tell me if the status changes", cron="0 * * * *"
            )
        if not request.results:
            return call("researcher", task="Read the status page")
        now = re.search(r"status is (\w+)", request.results[0])[1]
        before = re.search(r"noted: (\w+)", request.text)
        return (
            f"It went from {before[1]} to {now}."
            if before and before[1] != now
            else call("stay_silent", note=now)
        )

    async def tick(minute):
        await crew.idle()
        crew.sql(f"UPDATE crew_schedules SET due = 0, cron = '{minute} * * * *'")
        await eventually(lambda: not crew.sql("SELECT 1 FROM crew_schedules WHERE due = 0"))
        await crew.idle()

    async with FakeSite({"/": Page("The status is green", content_type="text/plain")}) as site:
        look = [call("read_page", url=site.url()), lambda r: re.search(r"status is \w+", relay(r))[0]]
        model.script = team(orchestrator=watch, researcher=look)
        await crew.start(THREADCREW_FETCH_ALLOW="127.0.0.1")
        made = await crew.ask(f"Watch {site.url()} every hour")
        await tick(1)
        await tick(2)
        assert crew.texts(made.thread) == [made.text]

        site.pages["/"] = Page("The status is red", content_type="text/plain")
        await tick(3)

    [_, change] = crew.answers(made.thread)
    assert "It went from green to red." in change.text
    assert not change.pings
    *_, second, _, third, _ = requests_of(model, "orchestrator")
    assert len(third.messages) == len(second.messages)
