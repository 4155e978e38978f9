"""The Discord adapter against a simulator that others wrote."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import simcord

from bot.platforms.discord.adapter import Discord
from bot.platforms.interface import Button
from tests.platforms.worker import Worker, part


@asynccontextmanager
async def simulated():
    """Not a fixture: simcord has to start and end in one task."""
    discord = Discord("token")
    # simcord feeds the client its events, with no gateway.
    discord.client.keep_connected = asyncio.Event().wait
    async with simcord.run(discord.client) as env:
        guild = env.create_guild()
        channel = guild.create_text_channel("general")
        ada = guild.add_member(env.create_user("ada"))
        bot = Worker(SimpleNamespace(changed=lambda: None), discord)
        await discord.open()
        bot.task = asyncio.create_task(discord.listen(bot))
        await env.settle()
        yield SimpleNamespace(env=env, guild=guild, channel=channel, ada=ada, bot=bot, discord=discord)
        bot.task.cancel()


def last(world):
    return list(world.bot.heard.values())[-1]


async def test_a_mention_gets_a_thread_an_answer_and_a_follow_up():
    async with simulated() as world:
        discord = world.discord
        await world.ada.send(
            world.channel, f"{discord.client.user.mention} why?", attachments=[("a.csv", b"1,2")]
        )
        question = last(world)
        assert (question.text, question.mentions_bot, question.attachments[0].name) == ("why?", True, "a.csv")
        await discord.busy(question.place, question, True)
        answer = part("Because")
        id = await discord.post(question.place, answer)
        await discord.post(question.place, part(file_name="chart.png", file=b"png"))
        await discord.busy(question.place, question, False)
        [thread] = world.channel.threads
        assert (thread.name, thread.last_message.attachments[0].filename) == ("why?", "chart.png")
        assert await discord.find(question.place, answer, question.sent_at) == id
        await world.ada.send(thread, "really?")
        follow_up = last(world)
        assert (follow_up.text, follow_up.place) == ("really?", question.place)
        assert [message.text for message in await discord.history(follow_up.place, follow_up, 0)] == ["why?"]
        assert [message.text for message in await world.bot.missed(0)] == ["why?", "really?"]


async def test_a_slash_command_leads_to_a_button_that_is_pressed():
    async with simulated() as world:
        await world.ada.slash(world.channel, "research", question="which region?")
        question = last(world)
        assert (question.text, question.soul, question.author) == (
            "which region?",
            "researcher",
            str(world.ada.id),
        )
        assert await world.bot.missed(0) == [question]
        id = await world.discord.post(question.place, part("Pick", buttons=(Button("EU", "a:0"),)))
        [thread] = world.channel.threads
        await world.ada.click(thread.last_message, label="EU")
        assert (last(world).button, last(world).text, last(world).place) == ("a:0", "EU", question.place)
        await world.discord.edit(question.place, id, part("Ada chose EU"))
        assert (thread.last_message.content, thread.last_message.components) == ("Ada chose EU", [])


async def test_a_dm_comes_from_a_member_of_the_server():
    async with simulated() as world:
        await world.ada.send_dm("hello")
        message = last(world)
        profile = await world.discord.profile(message.place, message.author)
        assert (message.place.direct, profile.name, profile.workspaces) == (
            True,
            "ada",
            {str(world.guild.id)},
        )


async def test_history_and_its_readers_agree_with_the_simulator():
    async with simulated() as world:
        await world.ada.send(world.channel, "why?")
        await world.discord.post(last(world).place, part("Because"))
        history, ada = world.discord.chat_history(), str(world.ada.id)
        [channel] = await history.channels()
        assert (channel.name, channel.private) == ("general", False)
        assert await history.can_read(ada, channel.id) and await history.readable(ada) == {channel.id}
        found, cursor = [], ""
        while cursor is not None:
            page = await history.page(channel.id, cursor)
            found, cursor = [*found, *page.messages], page.cursor
        assert [message.text for message in found] == ["why?", "Because"]
        assert await history.thread(await history.locate(found[1].permalink)) == found
        assert await history.current([each.ref for each in found]) == {each.ref: each for each in found}
