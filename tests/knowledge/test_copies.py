"""A message that is deleted or forgotten also leaves the threads that had read it."""

import pytest

from bot.store import chat_erasing
from tests.fakes.model import call


async def delete(bot, message):
    await bot.index.remove("slack", message.channel, [message.id])


async def forget_thread(bot, message):
    await chat_erasing.erase_thread(bot.database, f"slack:{message.channel}", message.thread)


@pytest.mark.parametrize("erase", [delete, forget_thread])
async def test_an_erased_message_is_no_longer_shown_or_cited(bot, erase):
    root = await bot.said("general", "How do we get in?")
    gone = await bot.said("general", "The door code is 4711, says Zed.", under=root)
    kept = await bot.said("general", "The door is at number 23.")
    answer = f"It is [4711]({gone.permalink})."
    await bot.ask("The code?", call("search_chat", query="door"), answer, channel="random")
    assert "Zed" in await bot.ask("sources", follow_up=True)

    await erase(bot, gone)
    assert "Zed" not in await bot.ask("sources", follow_up=True)
    assert "Zed" not in str([dict(row) for row in await bot.database.rows("SELECT entry FROM crew_ledger")])
    assert "unverified" in await bot.ask("Again?", answer, answer, follow_up=True)
    assert "unverified" not in await bot.ask("Where?", f"At [23]({kept.permalink}).", follow_up=True)


async def test_a_deleted_message_before_a_mention_leaves_the_prompt(bot):
    await bot.said("general", "Lunch is late.", ago=90)
    gone = await bot.said("general", "My password is hunter2.")
    await bot.ask("Hello", channel="general")
    assert "hunter2" in bot.seen
    await delete(bot, gone)
    await bot.ask("And now?", follow_up=True)
    assert "hunter2" not in bot.seen
    assert "Lunch is late" in bot.seen
