import asyncio
from datetime import UTC, datetime, timedelta

from agents.seam import Timing
from bot.engine.clock import Clock
from bot.engine.intake import Intake
from bot.platforms.interface import Message, Place
from bot.store import schedules, threads
from bot.store.messages import Event
from bot.store.schedules import Schedule, StoredSchedules


async def fired(database, cron, start, days):
    """The UTC times of the messages that two workers make, looking at the clock every quarter of an hour."""
    message = Message("1", Place("slack", "T", "C", "1"), "ada", "Brief us", start.timestamp())
    await database.run(
        threads.create(message), schedules.add(Schedule("abc123", cron, "Europe/Berlin", message))
    )
    clock = Clock(database, {"slack": Intake(database, None, lambda _: None)}, 24)
    for quarter in range(days * 96):
        now = start + timedelta(minutes=15 * quarter, seconds=2)
        await asyncio.gather(clock.tick(now), clock.tick(now))
    rows = await database.rows("SELECT sent_at FROM crew_messages ORDER BY sent_at")
    return [f"{datetime.fromtimestamp(row['sent_at'], UTC):%d %H:%M}" for row in rows]


async def test_the_hour_that_autumn_repeats_fires_once(database):
    times = await fired(database, "30 2 * * *", datetime(2026, 10, 24, tzinfo=UTC), 3)

    assert times == ["24 00:30", "25 00:30", "26 01:30"]


async def test_the_hour_that_spring_skips_still_fires(database):
    times = await fired(database, "30 2 * * *", datetime(2026, 3, 28, tzinfo=UTC), 3)

    assert [time[:2] for time in times] == ["28", "29", "30"]


async def test_nine_stays_nine_across_the_change(database):
    times = await fired(database, "0 9 * * 1", datetime(2026, 10, 18, tzinfo=UTC), 14)

    assert times == ["19 07:00", "26 08:00"]


def asking(person, channel="C", **place):
    return Message("1", Place("slack", "T", channel, "1", **place), person, "Remind me", 0)


async def test_a_reminder_fires_once_on_two_workers_however_late_and_is_gone(database):
    due = datetime(2026, 5, 1, tzinfo=UTC)
    await database.run(threads.create(asking("ada")))
    own = StoredSchedules(database, asking("ada"))
    for _ in range(2):
        await own.add_once(due.timestamp(), "UTC", "Call\n[Bob]")
    clock = Clock(database, {"slack": Intake(database, None, lambda _: None)}, 0)

    await clock.tick(due - timedelta(seconds=1))
    assert len(await own.own()) == 1
    for days in (30, 365):
        await asyncio.gather(*(clock.tick(due + timedelta(days=days)) for _ in range(2)))

    [tick] = [Event.from_row(row).message for row in await database.rows("SELECT * FROM crew_messages")]
    assert schedules.is_reminder(tick)
    assert Schedule.from_reminder_tick(tick).message.text == "Call\n[Bob]"
    assert not await own.own()


async def test_a_person_reaches_only_their_own_and_a_channel_shows_only_its_own(database):
    in_dm = StoredSchedules(database, asking("ada", "D", direct=True))
    in_channel, bobs = (StoredSchedules(database, asking(name)) for name in ("ada", "bob"))
    in_closed_thread = StoredSchedules(database, asking("ada", closed=True))
    for number, own in enumerate([in_dm, in_channel, in_closed_thread, bobs]):
        await own.add_once(2e9 + number, "UTC", f"Number {number}")
    before = await in_dm.own()

    for schedule in before:
        await bobs.move(schedule.id, Timing("UTC", "* * * * *"))
        await bobs.cancel(schedule.id)
    await in_channel.cancel(before[0].id)

    assert [each.request for each in before] == ["Number 0", "Number 1", "Number 2"]
    assert await in_dm.own() == before
    assert await in_channel.own() == [before[1]]


async def test_a_moved_schedule_keeps_its_id_and_escapes_a_tick_that_had_read_it(database):
    own = StoredSchedules(database, asking("ada"))
    await own.add_once(2e9, "UTC", "Call Bob")
    [read] = await schedules.in_channel(database, asking("ada").place.audience)

    await own.move(read.id, Timing("UTC", at=3e9))
    await database.run(schedules.advance(read, datetime.now(UTC)))
    await own.add_once(2e9, "UTC", "Call Bob")

    assert [(each.id == read.id, each.timing.at) for each in await own.own()] == [(False, 2e9), (True, 3e9)]
