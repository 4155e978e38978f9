import asyncio

from bot.engine import admission
from bot.engine.admission import BEGINNING_AT_ONCE, Admission


async def test_a_thread_begins_when_an_earlier_one_is_under_way(monkeypatch):
    monkeypatch.setattr(admission, "LONGEST_BEGINNING_SECONDS", 600)
    gate = Admission()
    places = [await gate.enter() for _ in range(BEGINNING_AT_ONCE)]
    second, third = asyncio.create_task(gate.enter()), asyncio.create_task(gate.enter())

    # Each model call says so, and that must free one place only.
    places[0].cancel()
    places[0].cancel()

    await second
    assert not third.done()
    third.cancel()


async def test_threads_that_are_stuck_hold_up_no_other(monkeypatch):
    monkeypatch.setattr(admission, "LONGEST_BEGINNING_SECONDS", 0)
    gate = Admission()

    places = [await gate.enter() for _ in range(BEGINNING_AT_ONCE + 1)]

    assert places[0].cancelled()
