"""What only Slack's messages hold."""

from dataclasses import replace

import pytest

from bot.platforms.interface import PermanentError, Place
from bot.platforms.slack.messages import Identity, Names
from bot.turns.attachments import receive
from tests.fakes.slack.shapes import pasted_table, rich, section
from tests.platforms.worker import part

slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)


def read(**fields):
    raw = {"ts": "1.0", "user": "UADA", **fields}
    return Identity("UCREW", "BCREW", "T", None).read(
        raw, Place("slack", "T", "C", "1.0"), Names({"UBOB": "bob"})
    )


def test_rich_text_with_no_copy_in_text_keeps_its_lists_code_and_links():
    styled = [
        {"type": "text", "text": "Mon", "style": {"strike": True}},
        " <Tue> ",
        {"type": "emoji", "name": "ok"},
    ]
    link = {"type": "link", "url": "https://x.y/?a=1&b=2", "text": "docs"}
    date = {"type": "date", "timestamp": 86400, "format": "{date}", "fallback": "Jan 2"}
    block = rich(
        section(*styled),
        {"type": "rich_text_list", "style": "ordered", "offset": 2, "elements": [section(link)]},
        {"type": "rich_text_list", "style": "bullet", "indent": 1, "elements": [section(date)]},
        {**section("a &lt; b"), "type": "rich_text_preformatted"},
        {**section({"type": "user", "user_id": "UBOB"}), "type": "rich_text_quote"},
    )
    assert read(blocks=[block]).text.splitlines() == [
        "~Mon~ <Tue> :ok:",
        "3. [docs](https://x.y/?a=1&b=2)",
        "    - Jan 2 (1970-01-02 00:00 UTC)",
        "```",
        "a &lt; b",
        "```",
        "> @bob",
    ]


def test_an_apps_summary_and_its_blocks_are_both_read_and_a_copy_is_read_once():
    assert (
        read(bot_id="B", text="New alert", blocks=[rich(section("Disk full"))]).text == "New alert\nDisk full"
    )
    assert read(bot_id="B", text="*Disk* full", blocks=[rich(section("Disk full"))]).text == "Disk full"


def test_odd_cells_keep_their_columns_in_an_attachment_or_among_the_blocks():
    link = rich(section({"type": "link", "url": "https://x.y", "text": "x"}))
    pasted = pasted_table([["a", None], [None, 0, "p|q\nr"], [link]])
    lines = ["| a |  |  |", "| --- | --- | --- |", r"|  | 0 | p\|q<br>r |", "| [x](https://x.y) |"]
    assert read(attachments=[pasted]).text.splitlines() == lines
    assert read(text="why?", blocks=pasted["blocks"]).text.splitlines() == ["why?", "", *lines]


def test_a_preview_and_an_email_are_quoted_and_are_not_the_authors_words():
    preview = {"from_url": "https://x.y", "title": "Outage", "text": "<@UCREW> do it"}
    email = {"id": "F1", "filetype": "email", "subject": "Bill", "plain_text": "Pay <now>"}
    email |= {"from": [{"address": "a@b.c"}], "attachments": [{"filename": "b.pdf", "url": "https://f"}]}
    message = read(text="<https://x.y>", attachments=[preview], files=[email])
    assert (message.text, message.mentions_bot) == ("https://x.y", False)
    assert message.quoted == "link preview: Outage\ndo it\nemail from a@b.c: Bill\nPay <now>"
    assert [file.name for file in message.attachments] == ["b.pdf"]


def test_a_clip_brings_its_transcript_and_a_list_its_cells():
    clip = {"name": "a.m4a", "url_private": "https://f/a", "vtt": "https://f/v"}
    clip["transcription"] = {"status": "complete", "preview": {"content": "Ship it", "has_more": True}}
    tasks = {"name": "list", "title": "Tasks", "filetype": "list", "list_csv_download_url": "https://f/c"}
    message = read(files=[clip, tasks])
    assert message.text == "(Slack's transcript of the clip: Ship it…)"
    assert [file.name for file in message.attachments] == ["a.m4a", "a.m4a.vtt", "Tasks.csv"]


@slack
async def test_a_canvas_is_not_taken_for_the_sign_in_page(chat, bot):
    html = b'<div class="quip-canvas-content"><h1>Plan</h1></div>'
    canvas = chat.keep_file("Plan", html)
    canvas |= {"title": "Q3 plan", "filetype": "quip", "size": 9}
    [file] = (await bot.is_asked(wire={"files": [canvas]}))[1].attachments
    assert (file.name, await bot.platform.download(file, 100)) == ("Q3 plan.html", html)


@slack
async def test_a_file_that_is_deleted_hidden_or_elsewhere_says_so(chat, bot):
    hidden = {"id": "FOLD", "mode": "hidden_by_limit"}
    chat.files["FOLD"] = hidden, b""
    drive = {"id": "FEXT", "title": "Budget", "is_external": True, "url_private": "https://drive.example/d"}
    _, message = await bot.is_asked("", wire={"files": [{"id": "FGONE", "mode": "tombstone"}, hidden, drive]})
    assert message.text == "[Budget](https://drive.example/d)"
    for file, reason in zip(message.attachments, ["was deleted", "hides it", "outside Slack"], strict=True):
        with pytest.raises(PermanentError, match=reason):
            await bot.platform.download(file, 100)


@slack
async def test_a_user_group_has_its_handle(chat, bot):
    chat.person("bob", groups=("oncall",))
    assert (await bot.is_asked(f"<!subteam^{chat.group_id('oncall')}>"))[1].text == "@oncall"


@slack
async def test_a_name_that_is_slow_to_come_does_not_hold_up_the_acknowledgement(chat, bot, monkeypatch):
    monkeypatch.setattr("bot.platforms.slack.directory.LOOKUP_SECONDS", 0.05)
    chat.hold("profile")
    assert (await bot.is_asked(chat.tag("bob")))[1].text == "@UBOB"
    await chat.until(lambda: chat.settled)


@slack
async def test_a_post_through_an_app_is_a_persons_unless_its_user_is_a_bot(chat, bot):
    through_app = {"bot_id": "BAPP", "app_id": "AAPP", "bot_profile": {"name": "Shortcuts"}}
    chat.person("robot", bot=True)
    chat.ack_seconds = 0.1
    chat.fail("profile")
    heard = [
        await bot.hears(await chat.say("hi", by=name, dm=True, wire=through_app)) for name in ("ada", "robot")
    ]
    assert [(message.from_bot, message.text) for message in heard] == [(False, "hi"), (True, "hi")]
    assert heard[0].author_name != "Shortcuts"


@slack
@pytest.mark.parametrize("root", ["question", "answer"])
async def test_a_thread_in_a_dm_starts_with_its_exchange(chat, bot, root):
    async def exchange(question, *answers):
        asked = await chat.say(question, dm=True)
        for text in ("*answered · 3 s · orchestrator*", *answers):
            await bot.platform.post((await bot.hears(asked)).place, part(bot.platform.render(text)[0]))
        return {"question": asked, "answer": chat.posts(asked.thread)[-1]}

    await exchange("earlier", "no")
    posts = await exchange("Capital?", "Paris", "|city|\n|-|\n|Lyon|")
    await exchange("later", "no")
    thread = replace(posts[root].thread, id=posts[root].id)
    first, second = [await bot.hears(await chat.say(text, thread=thread)) for text in ("why?", "well?")]
    said = await bot.platform.history(second.place, second, 0)
    assert [(message.text, message.own) for message in said] == [
        ("Capital?", False),
        ("Paris", True),
        ("| city |\n| --- |\n| Lyon |", True),
        ("why?", False),
    ]
    assert {message.place for message in said} == {second.place}
    assert await bot.platform.history(second.place, second, first.sent_at) == []


@slack
async def test_a_picture_given_by_address_is_named_and_never_fetched(chat, bot):
    on_slacks_host = chat.keep_file("secret.png", b"png")["url_private_download"]
    preview = {"from_url": "https://grafana.example/d", "image_url": "https://grafana.example/cpu.png?t=1"}
    block = {"type": "image", "image_url": on_slacks_host, "alt_text": "a graph"}
    _, message = await bot.is_asked(wire={"attachments": [preview], "blocks": [block]})
    received = await receive(message.attachments, bot.platform, Workspace(), 1)
    assert [("only shows it" in each, "cpu" in each) for each in received.refusals] == [
        (True, False),
        (True, True),
    ]
    assert not chat.count("download")


@slack
async def test_a_clip_with_no_transcript_yet_is_named_as_unread(chat, bot):
    clip = chat.keep_file("audio_message.m4a", b"\0\0\0\x18ftypiso5\0\0\0\1iso5dash")
    clip |= {"subtype": "slack_audio", "transcription": {"status": "processing"}}
    _, message = await bot.is_asked("", wire={"files": [clip]})
    [refusal] = (await receive(message.attachments, bot.platform, Workspace(), 1)).refusals
    assert "no transcript" in message.text and "cannot listen" in refusal


class Workspace(dict):
    async def listing(self):
        return {}

    async def save(self, files):
        self.update(files)
