"""An adapter with a listener that only keeps what it hears."""

import asyncio
import secrets

from bot.platforms.discord.adapter import Discord
from bot.platforms.interface import Part
from bot.platforms.slack.adapter import Slack


def adapter_for(chat, **options):
    env = chat.env
    if chat.name == "discord":
        return Discord(
            env["DISCORD_BOT_TOKEN"], env["DISCORD_API_URL"], env["DISCORD_GATEWAY_URL"], **options
        )
    return Slack(env["SLACK_BOT_TOKEN"], env["SLACK_APP_TOKEN"], env["SLACK_API_URL"])


def part(text="", **fields):
    return Part(secrets.token_hex(12), text, **fields)


class Worker:
    def __init__(self, chat, platform):
        self.chat = chat
        self.platform = platform
        self.task = None
        self.heard = {}
        self.edits = []
        self.deletions = []
        self.reactions = []
        self.connections = 0
        self.note = None
        self.before_storing = None

    async def hear(self, message):
        if self.before_storing:
            await self.before_storing(message)
        self.heard.setdefault(message.id, message)
        self.chat.changed()
        return self.note

    async def edited(self, message):
        self.edits.append(message)
        self.chat.changed()

    async def reacted(self, reaction):
        self.reactions.append(reaction)
        self.chat.changed()

    async def deleted(self, platform, channel, message_id):
        self.deletions.append((platform, channel, message_id))

    def reconnected(self):
        self.connections += 1

    @property
    def texts(self):
        return [message.text for message in self.heard.values()]

    async def hears(self, post):
        return await self.chat.until(lambda: self.heard.get(post.id), timeout=30)

    async def is_asked(self, text="hello", **how):
        """Someone mentions the bot: their post, and the message that it hears."""
        post = await self.chat.say(text, mention=True, **how)
        return post, await self.hears(post)

    async def missed(self, since, known=()):
        return [message async for message in self.platform.missed(since, known)]

    async def stop(self):
        if self.task:
            self.task.cancel()
            await asyncio.wait([self.task])
        await self.platform.close()
