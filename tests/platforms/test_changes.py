"""What happens to a message after it was sent: edits, deletions and reactions."""

import pytest

from bot.platforms.interface import Reaction, Reacts
from tests.platforms.worker import part

only_slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)
only_discord = pytest.mark.parametrize("chat", ["discord"], indirect=True)


async def settle(chat, bot, thread=None):
    """Wait until the events so far have been dealt with."""
    await bot.hears(await chat.say("and one more", thread=thread))
    await chat.until(lambda: chat.settled)


async def answer(chat, bot, answer_part=None, **how):
    asked, message = await bot.is_asked(**how)
    id = await bot.platform.post(message.place, answer_part or part("An answer"))
    return asked, message, id, chat.posts(asked.thread)[-1]


async def test_only_a_change_of_words_or_files_is_an_edit(chat, bot):
    asked, first = await bot.is_asked("sales in 2024? https://example.com/", files={"a.csv": b"1"})
    await chat.unfurl(asked)
    await chat.pin(asked)
    await chat.edit(asked, "sales in 2025?", mention=True)
    await chat.unfurl(asked, "Another page")
    await chat.remove_files(asked)
    own = await bot.platform.post(first.place, part("Working"))
    await bot.platform.edit(first.place, own, part("Done"))
    await settle(chat, bot, asked.thread)

    assert [(edit.text, len(edit.attachments)) for edit in bot.edits] == [
        ("sales in 2025?", 1),
        ("sales in 2025?", 0),
    ]
    assert {(edit.id, edit.place, edit.sent_at) for edit in bot.edits} == {
        (first.id, first.place, first.sent_at)
    }
    assert 0 == first.edited_at < bot.edits[0].edited_at < bot.edits[1].edited_at


async def test_edits_in_a_dm_in_a_thread_and_of_an_alert_are_read_back_as_they_stand(chat, bot):
    direct = await chat.say("helo", dm=True)
    alert = await chat.say("FIRING: disk", by="pager", bot=True)
    reply = await chat.say("on it", thread=alert.thread)
    for post, text in [(direct, "hello"), (alert, "RESOLVED: disk"), (reply, "fixed")]:
        heard = await bot.hears(post)
        await chat.edit(post, text)
        edit = await chat.until(lambda post=post: next((e for e in bot.edits if e.id == post.id), None))
        assert (edit.text, edit.place) == (text, heard.place)
        assert edit.edited_at > edit.sent_at

    _, question = await bot.is_asked(thread=alert.thread)
    assert [each.text for each in await bot.platform.history(question.place, question, 0)] == [
        "RESOLVED: disk",
        "fixed",
    ]


async def test_an_edit_of_a_message_from_before_the_start_is_told_once(chat, start):
    with chat.unheard():
        earlier, untouched = await chat.say("EU and US"), await chat.say("hello")
    bot = await start()
    await chat.pin(untouched)
    await chat.edit(earlier, "EU only")
    await chat.unfurl(earlier)
    await settle(chat, bot, earlier.thread)
    assert [edit.text for edit in bot.edits] == ["EU only"]
    assert earlier.id not in bot.heard


@only_discord
async def test_messages_that_go_in_bulk_or_with_their_forum_post_are_deleted(chat, bot):
    forum = chat.channel("help", forum=True)
    starter = await chat.say("How?", channel="help")
    replies = [await chat.say(text, thread=starter.thread) for text in "abc"]
    await bot.hears(replies[-1])
    chat.delete_in_bulk(replies[:2])
    chat.delete_thread(starter.thread)
    await chat.until(lambda: len(bot.deletions) == 4)
    assert set(bot.deletions) == {("discord", forum.id, post.id) for post in (starter, *replies)}


@pytest.mark.parametrize("dm", [False, True])
async def test_peoples_reactions_to_the_bots_posts_arrive_in_order(chat, bot, dm):
    asked, message, id, post = await answer(chat, bot, dm=dm)
    await chat.react(asked, "👍")
    await bot.platform.busy(message.place, message, True)
    if not dm:
        await chat.react(post, "👍", by=chat.person("robot", bot=True).name)
    await chat.react(post, "👍🏽")
    await chat.unreact(post, "👍🏽")
    for emoji in ("👎", "❤\ufe0f", ":shipit:"):
        await chat.react(post, emoji)
    await chat.until(lambda: len(bot.reactions) >= 5)

    where = chat.name, message.place.channel, id, f"{chat.name}:{chat.user_id('ada')}"
    changes = [("👍", True), ("👍", False), ("👎", True), ("❤", True), (":shipit:", True)]
    assert bot.reactions == [Reaction(*where, *change) for change in changes]


async def test_a_reaction_to_a_file_names_the_id_that_posting_gave(chat, bot):
    *_, id, post = await answer(chat, bot, part("The chart", file_name="chart.png", file=b"png"))
    await chat.react(post, "👎")
    assert (await chat.until(lambda: bot.reactions))[0].post == id


@only_discord
async def test_a_moderator_clears_reactions(chat, bot):
    _, message, id, post = await answer(chat, bot)
    chat.clear_reactions(post, "👎")
    chat.clear_reactions(post)
    await chat.until(lambda: len(bot.reactions) == 2)
    assert bot.reactions == [
        Reaction("discord", message.place.channel, id, "", emoji, False) for emoji in ("👎", "")
    ]


async def test_an_acknowledgement_outlasts_the_busy_sign(chat, bot):
    asked, *_ = await answer(chat, bot)
    thanks = await chat.say("thanks!", thread=asked.thread)
    message, platform = await bot.hears(thanks), bot.platform
    assert isinstance(platform, Reacts)

    await platform.busy(message.place, message, True)
    await platform.react(message.place, message, "👍")
    await platform.react(message.place, message, "👍")
    await platform.busy(message.place, message, False)
    assert (chat.reactions(thanks), chat.busy) == (["👍"], set())

    await chat.delete(thanks)
    await platform.react(message.place, message, "✅")
    assert chat.reactions(thanks) == ["👍"]


@only_slack
async def test_an_app_with_the_earlier_scopes_gets_a_warning(chat, bot):
    chat.withhold("reactions:read")
    checks = await bot.platform.diagnose()
    assert all(check.ok for check in checks)
    [warning] = [check for check in checks if check.warning]
    assert "reaction_added" in warning.detail
