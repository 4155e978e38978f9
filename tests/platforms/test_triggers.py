"""Top-level messages, which can start a turn with no mention."""

import time

import pytest

from tests.platforms.worker import part

KINDS = ("webhook", "app", "workflow")


async def test_each_kind_of_bot_is_heard_live_and_after_an_outage(chat, bot):
    since = time.time() - 1
    alerts = {kind: await chat.say(f"Disk full, says {kind}", by=kind, bot=kind) for kind in KINDS}
    live = [await bot.hears(alert) for alert in alerts.values()]
    missed = await bot.missed(since)

    for messages in (live, missed):
        for (kind, alert), message in zip(alerts.items(), messages, strict=True):
            assert (message.text, message.place.thread) == (f"Disk full, says {kind}", alert.id)
            assert message.top_level and message.from_bot and not message.mentions_bot
            assert list(message.author_ids) == chat.bot_ids(kind, kind)
    assert not chat.count("thread") and not chat.count("post") and not chat.busy

    await bot.platform.post(live[0].place, part("Seen last month"))
    assert [post.text for post in chat.posts(alerts["webhook"].thread)] == ["Seen last month"]


async def test_replies_dms_commands_and_notices_are_not_top_level(chat, bot):
    since = time.time() - 1
    question = await chat.say("How do I get a laptop?")
    await chat.say("Ask IT", thread=question.thread, by="bob")
    await chat.say("hello", dm=True)
    if chat.name == "slack":
        await chat.say("has joined the channel", wire={"subtype": "channel_join"})
        await chat.say("For all", thread=question.thread, wire={"subtype": "thread_broadcast"})
    else:
        await chat.say("", wire={"type": 7})
        await chat.say("Ask IT", reply_to=question, by="bob")
    await bot.hears(await chat.command("ask", "a command"))
    await bot.platform.post((await bot.hears(question)).place, part("An answer"))
    await chat.until(lambda: len(bot.heard) == 5)

    for messages in (bot.heard.values(), await bot.missed(since)):
        assert [(each.id, each.author_ids) for each in messages if each.top_level] == [(question.id, ())]


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
async def test_a_forum_post_comes_with_its_title(chat, start):
    forum, since = chat.channel("help", forum=True), time.time() - 1
    await chat.say("Since Monday.", title="VPN is down", channel="help")
    bot = await start()
    post = await chat.say("It blinks.", title="Printer?", channel="help")
    message = await bot.hears(post)

    assert message.top_level and (message.place.channel, message.place.thread) == (forum.id, post.id)
    missed = [each.text for each in await bot.missed(since) if each.top_level]
    assert missed == ["VPN is down\nSince Monday.", message.text] and message.text == "Printer?\nIt blinks."


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
async def test_an_alert_is_heard_when_its_app_cannot_be_looked_up(chat, bot):
    chat.fail("profile")
    alert = await bot.hears(await chat.say("Disk full", by="pager", bot=True))
    assert alert.top_level and alert.author_ids == (alert.author,)
