"""A post notifies the one person that the runtime names, and nobody else."""

import time

from bot.platforms.interface import Button
from tests.platforms.worker import adapter_for, part

TABLE = "| a | b |\n|---|---|\n| 1 | 2 |"
BUTTONS = (Button("Approve", "yes"),)


async def test_every_shape_of_post_notifies_only_its_person(chat, bot):
    asked, message = await bot.is_asked()
    platform, ada = bot.platform, chat.user_id("ada")
    loud = f"{chat.tag('bob')} {chat.tag('ada')} @here @everyone <!channel> <@&1>"
    texts = [platform.render(markdown)[0] for markdown in (loud, TABLE, "```\ncode\n```", "字" * 7000)]
    shapes = [{"text": text, "buttons": buttons} for text in texts for buttons in ((), BUTTONS)]
    shapes += [{"file_name": "a.csv", "file": b"1"}, {"text": "The data", "file_name": "b.csv", "file": b"2"}]

    for shape in shapes:
        for notify, notified in [(ada, {"ada"}), ("", set())]:
            await platform.post(message.place, part(notify=notify, **shape))
            post = chat.posts(asked.thread)[-1]
            assert post.notified == notified
            assert post.raw.count(f"<@{ada}>") == len(notified)


async def test_a_mention_leaves_the_first_block_whole_and_takes_only_a_persons_id(chat, bot):
    asked, message = await bot.is_asked()
    ada = chat.user_id("ada")
    for text, notify in [("Time to go", ada), ("> Quoted", ada), ("Hi", "here"), ("Hi", f"{ada}> <!here")]:
        await bot.platform.post(message.place, part(text, notify=notify))
    shown = [post.raw for post in chat.posts(asked.thread)]
    assert shown == [f"<@{ada}> Time to go", f"<@{ada}>\n> Quoted", "Hi", "Hi"]


async def test_another_worker_finds_a_post_with_a_mention(chat, bot):
    _, message = await bot.is_asked()
    reminder, since = part("Time to go", notify=chat.user_id("ada")), time.time() - 1
    id = await bot.platform.post(message.place, reminder)
    other = adapter_for(chat)
    await other.open()
    try:
        assert await other.find(message.place, reminder, since) == id
    finally:
        await other.close()
