"""Discord's lines of `threadcrew doctor`."""

import asyncio
from collections.abc import Iterator

import discord

from agents.seam import Check, SetupError
from bot.platforms.discord.access import ChatChannel, describe, reads
from bot.platforms.discord.gateway import Client
from bot.platforms.discord.invite import PERMISSIONS, link_for
from bot.platforms.interface import TransientError

CONNECT_SECONDS = 20
PUBLIC_FIX = (
    "Anyone can add the bot to a server. In the Developer Portal, set Installation > Install Link to None "
    "and turn off Bot > Public Bot, or list your servers in THREADCREW_ALLOW_SERVERS."
)


async def diagnose(token: str, has_allow_list: bool) -> list[Check]:
    async with Client() as client:
        name = "Discord bot token"
        try:
            await client.api.sign_in(token)
        except SetupError as error:
            return [Check(name, False, str(error))]
        except TransientError as fault:
            return [Check(name, False, f"{fault}. Check the network, and DISCORD_API_URL if it is set.")]
        checks = [Check(name, True, f"signed in as {client.user}")]
        if client.application and client.application.interactions_endpoint_url:
            fix = "Clear Interactions Endpoint URL under General Information in the Developer Portal."
            checks.append(Check("Discord commands", False, f"Commands and buttons go elsewhere. {fix}"))
        if client.application and client.application.bot_public and not has_allow_list:
            checks.append(Check("Discord Public Bot", False, PUBLIC_FIX))
        return checks + await _gateway(client)


async def _gateway(client: Client) -> list[Check]:
    name = "Discord Message Content intent"
    connection = asyncio.create_task(client.keep_connected())
    ready = asyncio.create_task(client.wait_until_ready())
    try:
        await asyncio.wait([connection, ready], timeout=CONNECT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if connection.done():
            return [Check(name, False, str(connection.exception()))]
        if not ready.done():
            fix = "Check the network, and DISCORD_GATEWAY_URL if it is set."
            return [Check("Discord gateway", False, f"No connection within {CONNECT_SECONDS} s. {fix}")]
        link = link_for(client.application_id or 0)
        servers = [_permissions(server, link) for server in client.guilds if server.me]
        servers += [check for server in client.guilds if server.me for check in _search_warnings(server)]
        if not client.guilds:
            servers = [Check("Discord servers", False, f"The bot is in no server. Invite it: {link}")]
        return [Check(name, True, "granted"), *servers]
    finally:
        connection.cancel()
        ready.cancel()
        await asyncio.wait([connection, ready])


def _search_warnings(server: discord.Guild) -> Iterator[Check]:
    name = f"Discord chat search in {server.name}"
    channels: list[ChatChannel] = [*server.text_channels, *server.forums]
    seen = [each for each in channels if each.permissions_for(server.me).view_channel]
    if unread := [f"#{each.name}" for each in seen if not reads(server.me, each)]:
        detail = f"Not searched until the bot has Read Message History there: {', '.join(unread[:10])}"
        yield Check(name, True, detail, warning=True)
    elif seen and all(describe(each).private for each in seen):
        detail = "No channel is open to @everyone, so a question in a channel draws on that channel alone."
        yield Check(name, True, detail, warning=True)


def _permissions(server: discord.Guild, link: str) -> Check:
    name = f"Discord permissions in {server.name}"
    missing = [right for right, bit in PERMISSIONS.items() if not server.me.guild_permissions.value & bit]
    if not missing:
        return Check(name, True, "granted")
    listed = ", ".join(right.replace("_", " ").title() for right in missing)
    return Check(name, False, f"Give the bot's role {listed}, or invite it again: {link}")
