"""The contract of every adapter: what it writes."""

import asyncio
import time

import pytest

from bot.platforms.interface import Button, PermanentError, RateLimited, TransientError
from tests.platforms.worker import part


async def test_an_answer_lands_in_the_thread_and_neither_pings_nor_unfurls(chat, bot):
    post, question = await bot.is_asked()
    [text] = bot.platform.render(f"@everyone @here <!channel> {chat.tag('bob')} see https://example.com/a")
    id = await bot.platform.post(question.place, part(text, buttons=(Button("Stop", "stop"),)))
    [answer] = chat.posts(post.thread)
    assert (answer.id, answer.pings, answer.unfurls, answer.buttons) == (id, [], False, ["Stop"])
    assert "https://example.com/a" in answer.text


async def test_a_dm_is_answered_in_the_dm(chat, bot):
    post = await chat.say("hi", dm=True)
    await bot.platform.post((await bot.hears(post)).place, part("Hello"))
    assert [answer.text for answer in chat.posts(post.thread)] == ["Hello"]


async def test_every_part_of_a_long_answer_is_accepted(chat, bot):
    post, question = await bot.is_asked()
    for text in bot.platform.render(
        "\n\n".join(f"Line {number} <&> " + "word " * 40 for number in range(60))
    ):
        await bot.platform.post(question.place, part(text, buttons=(Button("x" * 200, "long"),) * 10))
    shown = "\n".join(answer.text for answer in chat.posts(post.thread))
    assert all(f"Line {number} <&>" in shown for number in range(60))


async def test_an_edit_replaces_text_and_buttons_and_the_post_is_still_found(chat, bot):
    post, question = await bot.is_asked()
    status = part("Working", buttons=(Button("Stop", "stop"),))
    id = await bot.platform.post(question.place, status)
    await bot.platform.edit(question.place, id, part("Done"))
    [shown] = chat.posts(post.thread)
    assert (shown.text, shown.buttons, shown.edits) == ("Done", [], ["Working"])
    assert await bot.platform.find(question.place, status, post.at) == id


@pytest.mark.parametrize("status", [0, 503])
@pytest.mark.parametrize("dm", [False, True])
@pytest.mark.parametrize("kind", ["post", "upload"])
async def test_a_post_whose_response_was_lost_is_found_by_another_worker(chat, start, kind, dm, status):
    bot = await start()
    post, question = await bot.is_asked(dm=dm)
    content = {"text": "Same"} if kind == "post" else {"file_name": "a b.csv", "file": b"1,2"}
    earlier, lost, unsent = part(**content), part(**content), part(**content)
    earlier_id = await bot.platform.post(question.place, earlier)
    since = time.time()
    chat.fail(kind, after=True, status=status)
    with pytest.raises(TransientError):
        await bot.platform.post(question.place, lost)
    other = await start()
    assert await other.platform.find(question.place, lost, since) not in (None, earlier_id)
    assert await other.platform.find(question.place, unsent, time.time() + 0.001) is None
    assert len(chat.posts(post.thread)) == 2


async def test_nothing_is_found_before_the_first_post(bot):
    post, question = await bot.is_asked()
    assert await bot.platform.find(question.place, part("Hi"), post.at) is None


async def test_a_file_arrives_whole(chat, bot):
    post, question = await bot.is_asked()
    await bot.platform.post(question.place, part(file_name="chart.png", file=bytes(range(256))))
    assert [answer.files for answer in chat.posts(post.thread)] == [{"chart.png": bytes(range(256))}]


async def test_a_rate_limit_says_how_long_to_wait(chat, bot):
    _, question = await bot.is_asked()
    chat.fail("post", status=429, retry_after=45)
    with pytest.raises(TransientError) as fault:
        await bot.platform.post(question.place, part("Hi"))
    assert fault.value.retry_after == 45


async def test_a_channel_that_is_gone_is_a_lasting_fault(chat, bot):
    _, question = await bot.is_asked()
    chat.remove_channel()
    with pytest.raises(PermanentError, match="gone"):
        await bot.platform.post(question.place, part("Hi"))


async def test_a_revoked_token_is_a_lasting_fault_that_names_the_setting(chat, bot):
    _, question = await bot.is_asked()
    chat.revoke_token()
    with pytest.raises(PermanentError, match="_BOT_TOKEN"):
        await bot.platform.post(question.place, part("Hi"))


async def test_the_sign_of_work_comes_and_goes(chat, bot):
    post, question = await bot.is_asked()
    for on in (True, True, False, False):
        await bot.platform.busy(question.place, question, on)
        assert chat.busy == ({post.thread} if on else set())


async def test_a_sign_of_work_that_is_not_allowed_is_logged_once(chat, bot, caplog):
    _, question = await bot.is_asked()
    chat.withhold("reactions:write", "add_reactions")
    for _ in range(3):
        await bot.platform.busy(question.place, question, True)
    assert caplog.text.count("without reactions") == 1


async def test_a_worker_that_dies_while_its_post_lands_leaves_one_post_to_find(chat, start):
    first = await start()
    post, question = await first.is_asked()
    answer, hold = part("The answer"), chat.hold("post", containing="The answer")
    posting = asyncio.create_task(first.platform.post(question.place, answer))
    await hold.landed.wait()
    posting.cancel()
    await first.stop()
    second = await start()
    assert await second.platform.find(question.place, answer, post.at) == chat.posts(post.thread)[0].id


async def test_under_rate_limits_and_random_faults_each_thread_gets_one_answer(chat, bot):
    asked = [await bot.is_asked(f"question {number}", channel=f"c{number % 4}") for number in range(12)]
    chat.rate_limits = True
    chat.fail_share(0.2, seed=3)

    async def deliver(question):
        answer, since, tried = part(f"Re: {question.text}"), time.time(), False
        while True:
            try:
                found = tried and await bot.platform.find(question.place, answer, since)
                return found or await bot.platform.post(question.place, answer)
            except TransientError as fault:
                tried = True
                await asyncio.sleep(fault.retry_after or 0)

    await asyncio.gather(*(deliver(question) for _, question in asked))
    assert any(call.status >= 429 for call in chat.calls)
    for post, question in asked:
        assert [answer.text for answer in chat.posts(post.thread)] == [f"Re: {question.text}"]


@pytest.mark.parametrize("content", [{"text": "Hi"}, {"file_name": "a.csv", "file": b"1,2"}])
async def test_a_worker_that_lost_its_turn_is_stopped_before_the_last_call(chat, bot, content):
    post, question = await bot.is_asked()
    calls_before = []

    async def lost():
        calls_before.append(len(chat.calls))
        raise TimeoutError("not the adapter's to translate")

    with pytest.raises(TimeoutError):
        await bot.platform.post(question.place, part(**content, before_send=lost))
    assert chat.posts(post.thread) == []
    assert calls_before == [len(chat.calls)]
    if chat.name == "discord" or "file" in content:
        assert chat.count("thread") + chat.count("upload-bytes") == 1


async def test_a_post_is_dated_by_the_clock_of_the_messages_around_it(chat, bot):
    post, question = await bot.is_asked()
    id = await bot.platform.post(question.place, part("May I?"))
    reply = await bot.hears(await chat.say("ok", thread=post.thread))
    assert question.sent_at < bot.platform.posted_at(id) < reply.sent_at


async def test_an_archived_channel_is_a_permanent_fault(chat, bot):
    _, question = await bot.is_asked()
    chat.archive_channel()
    with pytest.raises(PermanentError):
        await bot.platform.post(question.place, part("Hi"))


async def test_one_channels_rate_limit_holds_up_no_other(chat, bot):
    _, limited = await bot.is_asked(channel="busy")
    post, question = await bot.is_asked()
    chat.rate_limit("post", channel="busy", retry_after=45)
    with pytest.raises(RateLimited):
        await bot.platform.post(limited.place, part("Hi"))
    await bot.platform.post(question.place, part("Hi"))
    assert len(chat.posts(post.thread)) == 1


CITED = """Prices:

| Host | Price | Note |
|---|--:|---|
| **Acme** <!channel> | [$9](https://acme.example/p?a=1&b=2) | |
| `beta` | $7 *(unverified)* | a < b |

Sources follow."""


async def test_a_cited_table_appears_once_in_one_post_with_its_links_and_marks(chat, bot):
    post, question = await bot.is_asked()
    [text] = bot.platform.render(CITED)
    await bot.platform.post(question.place, part(text))
    [shown] = chat.posts(post.thread)
    for piece in "$9 (https://acme.example/p?a=1&b=2)", "(unverified)":
        assert shown.text.count(piece) == 1
    in_order = ["Prices:", "Host", "a < b", "Sources"]
    assert [shown.text.count(piece) for piece in in_order] == [1] * 4
    assert sorted(in_order, key=shown.text.index) == in_order
    assert (shown.pings, shown.unfurls) == ([], False)


async def test_a_chart_and_its_text_are_one_post_that_is_found_again(chat, bot):
    post, question = await bot.is_asked()
    [text] = bot.platform.render("Sales & costs by month, @here. " + "売上" * 900)
    assert bot.platform.can_caption(text)
    chart = part(text, file_name="売上.png", file=b"png")
    id = await bot.platform.post(question.place, chart)
    [shown] = chat.posts(post.thread)
    assert (shown.text[:13], shown.files, shown.pings) == ("Sales & costs", {"売上.png": b"png"}, [])
    assert await bot.platform.find(question.place, chart, post.at) == id


async def test_half_an_emoji_in_an_answer_is_posted_as_a_replacement_character(chat, bot):
    post, question = await bot.is_asked()
    [text] = bot.platform.render("hi \ud83d [a](https://x.y/\ud83d)")
    await bot.platform.post(question.place, part(text, buttons=(Button("\ud83d", "a"),)))
    assert chat.posts(post.thread)[0].text.startswith("hi \ufffd")
