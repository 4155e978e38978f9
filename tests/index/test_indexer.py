import asyncio
import time
from dataclasses import replace

import pytest

from bot.index.backfill import BURST, Pace
from bot.index.expiry import expire
from bot.index.gaps import Gaps
from bot.index.scope import DAY, IndexScope
from bot.index.status import check_index
from bot.platforms.history import ChannelChanged, MessageSaved, MessagesDeleted, ThreadDeleted
from bot.platforms.interface import PermanentError
from tests.index.chat import START, found, said
from tests.index.history import MemoryHistory, indexer_of, read_all


def notes(count, channel="C1"):
    return [said(f"note {number}", channel, at=START + number * DAY) for number in range(count)]


async def held(index, channel="C1"):
    return [message.text for message in await index.messages("slack", channel)]


async def test_the_backfill_goes_newest_first_and_workers_share_the_rest(index, index_database):
    history = MemoryHistory(*notes(9), *notes(3, "C2"))
    first = indexer_of(index_database, history)
    await first.plan()
    for _ in range(3):
        await first.backfill.step()
    assert await held(index) == ["note 8", "note 7", "note 6", "note 5"]
    coverage = await index.coverage("slack", ["C1", "C9"])
    assert (coverage["C1"].since, coverage["C1"].complete) == (START + 5 * DAY, False)
    assert (coverage["C9"].since, coverage["C9"].complete) == (None, False)

    others = [indexer_of(index_database, history) for _ in range(2)]
    await asyncio.gather(*map(read_all, others))
    assert (len(await held(index)), len(await held(index, "C2"))) == (9, 3)
    continued = [request for request in history.requests if request[1]]
    assert len(continued) == len(set(continued)) == 5
    [check] = await check_index(index_database, IndexScope())
    assert check.detail.startswith("12 messages in 2 channels, complete back to")


async def test_what_was_said_during_an_outage_is_read_back(index, index_database):
    history = MemoryHistory(*notes(1))
    await read_all(indexer_of(index_database, history))
    await Gaps(index_database, "slack").mark_heard(time.time() - 3 * DAY)
    history.messages.append(said("while away", at=time.time() - 2 * DAY))
    await read_all(indexer_of(index_database, history))
    assert await held(index) == ["while away", "note 0"]


async def test_events_win_over_a_page_that_was_already_on_its_way(index, index_database):
    deleted, edited = notes(2)
    history = MemoryHistory(deleted, edited)
    indexer = indexer_of(index_database, history)

    async def meanwhile():
        await indexer.observe(MessageSaved(deleted))
        await indexer.observe(MessagesDeleted("slack", "C1", (deleted.id,)))
        await indexer.observe(MessageSaved(replace(edited, text="corrected")))
        await indexer.flush()

    history.while_answering = meanwhile
    await read_all(indexer)
    assert await held(index) == ["corrected"]

    await indexer.observe(MessageSaved(said("reply", thread=edited.id, at=START + 9 * DAY)))
    await indexer.observe(ThreadDeleted("slack", "C1", edited.id))
    await indexer.flush()
    assert await held(index) == ["corrected"]


async def test_a_channel_that_the_bot_leaves_goes_and_comes_back_with_it(index, index_database):
    history = MemoryHistory(*notes(5))
    indexer = indexer_of(index_database, history)
    await indexer.plan()
    await indexer.backfill.step()

    async def set_joined(*channels):
        history.joined = set(channels)
        await indexer.observe(ChannelChanged("slack", "C1"))
        await indexer.plan()

    history.while_answering = set_joined
    await read_all(indexer)
    assert await found(index, "note") == []
    await set_joined("C1")
    await read_all(indexer)
    assert len(await held(index)) == 5


async def test_changed_settings_reach_what_is_already_stored(index, index_database):
    history = MemoryHistory(*notes(4), *notes(1, "C2"))
    await read_all(indexer_of(index_database, history))
    assert await expire(index_database, IndexScope(days=28.5)) == 3
    assert await held(index) == ["note 3", "note 2"]

    await read_all(indexer_of(index_database, history))
    assert (len(await held(index)), len(await held(index, "C2"))) == (4, 1)

    listed = indexer_of(index_database, history, channel_lists=(("C1",),))
    await read_all(listed)
    await listed.observe(MessageSaved(said("live", "C2")))
    await listed.flush()
    assert (len(await held(index)), await held(index, "C2")) == (4, [])

    assert await expire(index_database, IndexScope(enabled=False)) == 4
    assert (await index.coverage("slack", ["C1"]))["C1"].since is None


async def test_a_channel_that_cannot_be_read_is_named_and_holds_up_no_other(index, index_database):
    history = MemoryHistory(*notes(1), *notes(1, "C2"))
    history.faults["C1"] = PermanentError("missing_scope")
    await read_all(indexer_of(index_database, history))
    assert await held(index, "C2") == ["note 0"]
    _, warning = await check_index(index_database, IndexScope())
    assert warning.ok and warning.warning and "#name-C1 cannot be read: missing_scope" in warning.detail


async def test_the_backfill_gives_way_to_answers_but_not_for_ever(index, index_database, monkeypatch):
    monkeypatch.setattr("bot.index.backfill.POLL_SECONDS", 0)
    monkeypatch.setattr("bot.index.backfill.QUIET_SECONDS", 0)
    history, requests_meanwhile = MemoryHistory(*notes(3)), []

    def answering():
        requests_meanwhile.append(len(history.requests))
        return len(requests_meanwhile) < 3

    indexer = indexer_of(index_database, history, answering)
    await indexer.plan()
    await indexer.backfill.step()
    assert requests_meanwhile == [0, 0, 0, 1]

    monkeypatch.setattr("bot.index.backfill.GIVE_WAY_SECONDS", 0.001)
    await read_all(indexer_of(index_database, history, lambda: True))
    assert len(await held(index)) == 3


async def test_all_workers_together_keep_to_a_share_of_the_rate_limit(index_database):
    await Gaps(index_database, "slack").mark_heard(0)
    paces = [Pace(index_database, "slack", None) for _ in range(2)]
    waits = [await pace.reserve() for _ in range(15) for pace in paces]
    assert waits[:BURST] == [0] * BURST
    assert sum(wait < 57 for wait in waits) < 50 / 2
    await paces[0].back_off(600)
    assert await paces[1].reserve() == pytest.approx(waits[-1] + 605, abs=20)
