"""How Discord's channels, threads and ids map to places and times."""

import re

import discord
from discord.utils import DISCORD_EPOCH

from bot.platforms.discord.content import replied_to
from bot.platforms.interface import Place

DM_WORKSPACE = "dm"
TICKS_PER_MS = 1 << 22


def is_snowflake(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,19}", text)) and int(text) < 2**63 - 1


def time_of(snowflake: int) -> float:
    return (snowflake / TICKS_PER_MS + DISCORD_EPOCH) / 1000


def snowflake_at(time: float) -> int:
    """The first id of that millisecond."""
    return max(int(time * 1000) - DISCORD_EPOCH, 0) * TICKS_PER_MS


def place_in(channel: object, starter: int) -> Place | None:
    """Outside a thread, `starter` names the one that an answer would open. None if the channel is unknown."""
    if isinstance(channel, discord.DMChannel):
        return Place("discord", DM_WORKSPACE, str(channel.id), "", direct=True)
    if isinstance(channel, discord.Thread):
        workspace, parent, thread = map(str, (channel.guild.id, channel.parent_id, channel.id))
        closed = channel.is_private()
        return Place("discord", workspace, parent, thread, private=is_private(channel), closed=closed)
    if isinstance(channel, discord.abc.GuildChannel):
        return Place(
            "discord", str(channel.guild.id), str(channel.id), str(starter), private=is_private(channel)
        )
    return None


def starter_of(message: discord.Message, bot: int) -> int:
    """Where the bot may not open threads it replies to the starter, and a reply to that carries on."""
    answer = message if message.author.id == bot else replied_to(message)
    if answer and answer.author.id == bot and answer.reference:
        return answer.reference.message_id or message.id
    return message.id


def is_private(channel: discord.abc.GuildChannel | discord.Thread | None) -> bool:
    if isinstance(channel, discord.Thread):
        return channel.is_private() or is_private(channel.parent)
    if channel is None or not (everyone := channel.guild.get_role(channel.guild.id)):
        return True
    hidden_from_some = any(overwrite.view_channel is False for overwrite in channel.overwrites.values())
    return hidden_from_some or not channel.permissions_for(everyone).view_channel
