"""What only Discord's messages hold."""

import pytest

from bot.platforms.interface import PermanentError

pytestmark = pytest.mark.parametrize("chat", ["discord"], indirect=True)

POLL = {
    "question": {"text": "Ship?"},
    "answers": [{"answer_id": n, "poll_media": {"text": text}} for n, text in enumerate(["Yes", "No"], 1)],
    "expiry": "2099-01-01T00:00:00+00:00",
    "allow_multiselect": False,
    "layout_type": 1,
    "results": {"is_finalized": False, "answer_counts": [{"id": 1, "count": 3, "me_voted": False}]},
}


async def test_emoji_times_and_commands_read_as_they_are_shown(bot):
    _, message = await bot.is_asked("<:ship:12> <a:go:34> at <t:86400:R> with </deploy now:56>")
    assert message.text == ":ship: :go: at 1970-01-02 00:00 UTC with /deploy now"


async def test_a_sticker_and_a_poll_are_told_in_words(chat, bot):
    poll = await chat.say("", by="bob", wire={"poll": POLL})
    sticker = {"id": "1", "name": "Wave", "format_type": 1}
    _, message = await bot.is_asked("", reply_to=poll, wire={"sticker_items": [sticker]})
    assert (message.text, message.quoted) == ("(sticker: Wave)", "bob: (poll: Ship?)\n- Yes (votes: 3)\n- No")


async def test_a_reply_to_a_forward_of_components_brings_all_of_it(chat, bot):
    runbook = {"type": 2, "style": 5, "label": "Runbook", "url": "https://x.y/r"}
    section = {"type": 9, "components": [{"type": 10, "content": "Disk full"}], "accessory": runbook}
    gallery = {"type": 12, "items": [{"media": {"url": "https://x.y/g.png"}, "description": "Graph"}]}
    alert = await chat.say("", by="pager", files={"df.txt": b"97%"})
    alert.wire["components"] = [{"type": 17, "components": [section, gallery]}]
    forward = await chat.say("", by="bob", forward=alert)
    _, message = await bot.is_asked("", reply_to=forward)
    assert (
        message.quoted
        == "bob: forwarded: Disk full\n[Runbook](https://x.y/r)\n(picture: Graph https://x.y/g.png)"
    )
    chat.expire_addresses()
    assert await bot.platform.download(message.attachments[0], 10) == b"97%"


async def test_a_link_preview_is_quoted(bot):
    preview = {"type": "article", "title": "Outage", "url": "https://x.y", "description": "Since noon"}
    _, message = await bot.is_asked("https://x.y", wire={"embeds": [preview]})
    assert (message.text, message.quoted) == (
        "https://x.y",
        "link preview: [Outage](https://x.y)\nSince noon",
    )


async def test_a_reply_to_a_deleted_message_says_so(chat, bot):
    original = await chat.say("oops")
    _, message = await bot.is_asked("what?", reply_to=original, wire={"referenced_message": None})
    assert "deleted" in message.quoted


async def test_a_question_is_heard_and_caught_up_although_a_part_of_it_has_a_new_shape(bot):
    post, message = await bot.is_asked("who won?", wire={"poll": {"kind": "ranked"}})
    assert (message.text, message.mentions_bot) == (
        "who won?\n(Part of this message could not be read.)",
        True,
    )
    assert await bot.missed(post.at - 1) == [message]


@pytest.mark.parametrize("holder", ["image", "thumbnail", "gallery"])
async def test_a_picture_in_an_embed_comes_from_discords_copy_or_is_named(chat, bot, holder):
    kept = {"url": "https://grafana.example/cpu.png?t=1", "proxy_url": chat.keep_file("copy", b"png")["url"]}
    pictures = [kept, {"url": f"{chat.url}/attachments/elsewhere.png"}]
    if holder == "gallery":
        wire = {"components": [{"type": 12, "items": [{"media": each} for each in pictures]}]}
    else:
        wire = {"embeds": [{"type": "link", holder: each} for each in pictures]}
    copied, uncopied = (await bot.is_asked(wire=wire))[1].attachments
    assert (copied.name, await bot.platform.download(copied, 10)) == ("cpu.png", b"png")
    with pytest.raises(PermanentError, match="keeps no copy"):
        await bot.platform.download(uncopied, 10)
    assert chat.count("download") == 1


@pytest.mark.parametrize("corrupt", ["0", "-5", "x", None, "12345678901234567", "9" * 19])
async def test_a_corrupt_id_at_the_end_of_a_page_does_not_end_catching_up(chat, bot, corrupt):
    with chat.unheard():
        posts = [await chat.say(f"note {number}") for number in range(130)]
    posts[30].wire["id"] = corrupt
    found = [message.text for message in await bot.missed(posts[0].at - 1) if message.text != "note 30"]
    assert found == [f"note {number}" for number in range(130) if number != 30]
