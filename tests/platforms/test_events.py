"""The contract of every adapter: what reaches the listener."""

import asyncio

from bot.platforms.interface import Button, Place
from tests.platforms.worker import part


async def test_a_mention_is_heard_without_the_tag_and_starts_a_thread(chat, bot):
    post, message = await bot.is_asked("is 1 < 2 && 3 > 2, or &lt;?")
    assert message.text == "is 1 < 2 && 3 > 2, or &lt;?"
    assert message.place == Place(chat.name, chat.workspace, chat.channel_id(), post.id, private=False)
    assert (message.author, message.mentions_bot, message.mentions_others) == (
        chat.user_id("ada"),
        True,
        False,
    )
    assert abs(message.sent_at - post.at) < 5
    assert bot.platform.connected


async def test_a_follow_up_is_heard_in_the_same_place(chat, bot):
    post, question = await bot.is_asked()
    await bot.platform.post(question.place, part("Hi"))
    reply = await bot.hears(await chat.say(f"what do you think, {chat.tag('bob')}?", thread=post.thread))
    assert (reply.place, reply.mentions_bot, reply.mentions_others) == (question.place, False, True)
    assert bot.texts == ["hello", reply.text]


async def test_a_dm_is_one_private_conversation(chat, bot):
    first, second = [await bot.hears(await chat.say(text, dm=True)) for text in ("one", "two")]
    assert first.place == second.place
    assert (first.place.thread, first.place.direct, first.place.private) == ("", True, True)


async def test_a_private_channel_is_known_as_private(chat, bot):
    chat.channel("secret", private=True)
    _, message = await bot.is_asked(channel="secret")
    assert message.place.private


async def test_an_alert_is_heard_as_text_from_a_bot(chat, bot):
    message = await bot.hears(await chat.say("Disk 97% full", by="pager", bot=True))
    assert (message.text, message.from_bot, message.author_name) == ("Disk 97% full", True, "pager")


async def test_a_reply_quotes_what_it_answers(chat, bot):
    claim = await chat.say("The moon is cheese", by="bob")
    _, message = await bot.is_asked("true?", reply_to=claim)
    assert (message.text, message.quoted) == ("true?", "bob: The moon is cheese")


async def test_a_mere_edit_is_not_heard_but_one_that_adds_the_mention_is(chat, bot):
    chat.drop_events(2)
    typo, forgot = await chat.say("helo"), await chat.say("anyone?")
    await chat.edit(typo, "hello")
    await chat.edit(forgot, "you there?", mention=True)
    assert (await bot.hears(forgot)).mentions_bot
    assert bot.texts == ["you there?"]


async def test_deleting_a_question_or_a_follow_up_is_reported(chat, bot):
    post, question = await bot.is_asked()
    await bot.platform.post(question.place, part("Working"))
    follow_up = await chat.say("and this", thread=post.thread)
    await chat.delete(follow_up)
    await chat.delete(post)
    await chat.until(lambda: len(bot.deletions) == 2)
    assert set(bot.deletions) == {(chat.name, question.place.channel, each.id) for each in (post, follow_up)}


async def test_a_thread_keeps_its_order_and_does_not_hold_up_another(chat, bot):
    post, _ = await bot.is_asked()
    stored = asyncio.Event()

    async def slow_for_the_first(message):
        if message.text == "0":
            await stored.wait()

    bot.before_storing = slow_for_the_first
    said = [await chat.say(str(number), thread=post.thread) for number in range(10)]
    await bot.is_asked("elsewhere")
    stored.set()
    await bot.hears(said[-1])
    assert bot.texts == ["hello", "elsewhere", *"0123456789"]


async def test_a_thousand_mentions_at_once_are_all_heard_with_next_to_no_calls(chat, bot):
    calls = len(chat.calls)
    for number in range(1000):
        await chat.say(f"question {number}", mention=True)
    await chat.until(lambda: len(bot.heard) == 1000)
    assert len(chat.calls) - calls < 10


async def test_a_message_that_could_not_be_stored_comes_again(chat, bot):
    chat.ack_seconds = 0.3
    faults = [ConnectionError("the database is away")]

    async def fail_once(message):
        if faults:
            raise faults.pop()

    bot.before_storing = fail_once
    assert (await bot.hears(await chat.say("keep me", dm=True))).text == "keep me"
    assert not faults


async def test_a_command_opens_a_thread_under_its_question(chat, bot):
    root = await chat.command("ask", "is a < b, @here?")
    message = await bot.hears(root)
    assert (message.text, message.author, message.mentions_bot) == (
        "is a < b, @here?",
        chat.user_id("ada"),
        True,
    )
    assert (message.place.thread, root.pings) == (root.id, [])
    await bot.platform.post(message.place, part("Yes"))
    assert [post.text for post in chat.posts(root.thread)] == ["Yes"]


async def test_a_command_that_reaches_two_workers_is_one_question(chat, start):
    one, two = await start(), await start()
    root = await chat.command("ask", "once", duplicate=True)
    await chat.until(lambda: root.id in one.heard | two.heard)
    await chat.until(lambda: chat.settled and sum(post.echo for post in chat.messages.values()) == 1)
    assert list(one.heard | two.heard) == [root.id]


async def test_a_button_works_after_a_restart_and_a_note_is_for_one_person(chat, start):
    first = await start()
    post, question = await first.is_asked()
    await first.platform.post(
        question.place, part("Which?", buttons=(Button("EU", "a:1"), Button("US", "a:2")))
    )
    await first.stop()
    second = await start()
    second.note = "That is for Ada to answer."
    await chat.press(chat.posts(post.thread)[0], "US", by="bob", duplicate=True)
    await chat.until(lambda: chat.notices and chat.settled)
    [press] = [message for message in second.heard.values() if message.button]
    assert (press.button, press.text, press.author) == ("a:2", "US", chat.user_id("bob"))
    assert (press.place, press.mentions_bot) == (question.place, True)
    assert set(chat.notices) == {"That is for Ada to answer."}
    assert len(chat.posts(post.thread)) == 1


async def test_a_broken_socket_is_reopened(chat, bot):
    chat.disconnect()
    await chat.until(lambda: bot.connections == 2)
    assert (await bot.is_asked("back?"))[1].text == "back?"


async def test_a_quiet_socket_is_noticed_and_reopened(chat, start, monkeypatch):
    monkeypatch.setattr("bot.platforms.slack.connection.PING_SECONDS", 0.5)
    monkeypatch.setattr("bot.platforms.discord.gateway.QUIET_SECONDS", 1)
    chat.heartbeat_ms, chat.ack_seconds = 200, 1
    bot = await start()
    chat.silence()
    await chat.until(lambda: bot.connections >= 2)
    assert chat.count("connect") + chat.count("resume") >= 2
