"""The contract of every adapter: what a person puts in a message is in the message that is heard."""

from tests.platforms.worker import part


async def downloads(bot, message):
    return [(file.name, await bot.platform.download(file, 1000), file.quoted) for file in message.attachments]


async def test_pasted_cells_and_two_files_of_one_name_arrive(chat, bot):
    files = [("image.png", b"1"), ("image.png", b"2"), ("बिक्री.csv", b"3")]
    _, message = await bot.is_asked("why?", table=[["host", "cpu"], ["a<b", 97]], files=files)
    cells = {"slack": "\n| host | cpu |\n| --- | --- |\n| a<b | 97 |", "discord": "host\tcpu\na<b\t97"}
    assert message.text == f"why?\n{cells[chat.name]}"
    assert await downloads(bot, message) == [(*file, False) for file in files]


async def test_a_forward_brings_its_words_and_files_and_calls_on_nobody(chat, bot):
    original = await chat.say(
        "See the log", by="bob", mention=True, table=[["db1"]], files={"a.log": b"boom"}
    )
    message = await bot.hears(await chat.say("", forward=original))
    assert (message.text, message.mentions_bot) == ("", False)
    assert (message.quoted.count("See the log"), message.quoted.count("db1")) == (1, 1)
    assert await downloads(bot, message) == [("a.log", b"boom", True)]


async def test_a_forwarded_alert_brings_its_text(chat, bot):
    alert = await chat.say("Disk full", by="pager", bot=True)
    _, message = await bot.is_asked("", forward=alert)
    assert message.quoted.endswith(": Disk full")


async def test_a_reply_brings_the_files_that_it_points_at(chat, bot):
    original = await chat.say("", by="bob", files={"a.png": b"theirs"})
    _, message = await bot.is_asked("what is this?", reply_to=original, files={"b.png": b"mine"})
    assert await downloads(bot, message) == [("b.png", b"mine", False), ("a.png", b"theirs", True)]


async def test_mentions_are_names_live_and_in_history_but_a_private_channel_stays_an_id(chat, bot):
    ops, secret = chat.channel("ops").id, chat.channel("layoffs", private=True).id
    post, message = await bot.is_asked(f"ask {chat.tag('bob')} in <#{ops}> or <#{secret}>")
    assert message.text == f"ask @bob in #ops or #{secret}"
    await bot.platform.post(message.place, part("Hi"))
    reply = await chat.say(f"<#{ops}> <#{secret}>", thread=post.thread)
    _, last = await bot.is_asked(thread=reply.thread)
    said = await bot.platform.history(last.place, last, 0)
    assert [each.text for each in said] == [message.text, f"#ops #{secret}"]


async def test_half_an_emoji_and_a_nul_are_replaced_wherever_they_are(chat, bot):
    original = await chat.say("\udc00", by="bob")
    post, message = await bot.is_asked("hi \ud83d \0 😀", reply_to=original)
    assert (message.text, message.quoted) == ("hi \ufffd \ufffd 😀", "bob: \ufffd")
    await bot.platform.post(message.place, part("Hi"))
    assert message in await bot.missed(post.at - 1)
