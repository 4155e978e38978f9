"""What a turn is told of its place."""

import pytest

from agents.seam import PlaceInfo
from bot.platforms.interface import Place
from bot.turns.place import ChatPlace
from tests.platforms.worker import part


async def describe(bot, **how):
    _, message = await bot.is_asked(**how)
    return await ChatPlace(bot.platform, message.place).describe()


async def test_a_place_is_looked_up_once_and_only_when_asked(chat, bot):
    asked, message = await bot.is_asked()
    calls = len(chat.calls)
    place = ChatPlace(bot.platform, message.place)
    assert len(chat.calls) == calls

    info = await place.describe()
    assert info == PlaceInfo(chat.channel_id(), "#general", chat.permalink(asked), shared=False)
    calls = len(chat.calls)
    assert await place.describe() == info and len(chat.calls) == calls


async def test_a_dm_has_no_name_and_is_shared_only_with_a_guest(chat, bot):
    chat.person("gus", guest=True)
    colleague, guest = await describe(bot, dm=True), await describe(bot, dm=True, by="gus")
    assert (colleague.name, colleague.shared, guest.shared) == ("", False, True)
    assert colleague.link.endswith(f"/{colleague.id}")


async def test_a_place_that_cannot_be_looked_up_is_shared(chat, bot):
    _, message = await bot.is_asked()
    chat.revoke_token()
    assert (await ChatPlace(bot.platform, message.place).describe()).shared
    assert await ChatPlace(object(), Place("irc", "", "c", "")).describe() == PlaceInfo("c", "", shared=True)


@pytest.mark.parametrize("chat", ["slack"], indirect=True)
async def test_guests_and_other_organisations_make_a_slack_channel_shared(chat, bot):
    chat.channel("connect", shared=True)
    chat.add_member("project", chat.person("gus", guest=True).name)
    assert (await describe(bot, channel="connect")).shared
    assert (await describe(bot, channel="project")).shared


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
async def test_what_a_community_server_shows_to_everyone_is_shared(chat, bot):
    chat.features.append("COMMUNITY")
    chat.channel("staff", private=True)
    assert (await describe(bot)).shared
    assert not (await describe(bot, channel="staff")).shared
    assert not (await describe(bot, thread=chat.private_thread("secret", "ada"))).shared


@pytest.mark.parametrize("chat", ["discord"], indirect=True)
async def test_a_discord_thread_is_linked_once_it_exists(chat, bot):
    asked, message = await bot.is_asked("[FIRING: disk](https://example.com/1)")
    await bot.platform.post(message.place, part("An answer"))
    assert (
        await bot.platform.permalink(message.place)
        == f"https://discord.com/channels/{chat.workspace}/{asked.id}"
    )
    assert chat.opened[asked.id]["name"] == "FIRING: disk"
