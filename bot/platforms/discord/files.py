"""Downloading the files that people attach. No token goes with the request."""

import aiohttp

from bot.platforms.discord.api import UNKNOWN_CHANNEL, UNKNOWN_MESSAGE, Api, ignoring
from bot.platforms.discord.messages import attached
from bot.platforms.interface import Attachment, PermanentError, TransientError


async def download(api: Api, session: aiohttp.ClientSession, attachment: Attachment, limit: int) -> bytes:
    too_large = PermanentError(f"{attachment.name} is larger than the limit of {limit:,} bytes.")
    if attachment.size > limit:
        raise too_large

    async def fetch(url: str) -> bytes | None:
        content = bytearray()
        async with session.get(url) as response:
            if response.status == 429 or response.status >= 500:
                raise TransientError(f"Discord put off a download (HTTP {response.status})")
            if response.status != 200:
                return None
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > limit:
                    raise too_large
        return bytes(content)

    channel, message, id, url = attachment.locator.split(" ", 3)
    if (content := await api.call(fetch(url))) is not None:
        return content
    # The address has expired, and the message holds a fresh one.
    with ignoring(UNKNOWN_CHANNEL, UNKNOWN_MESSAGE):
        raw = await api.call(api.channel(channel).fetch_message(int(message)))
        for file in attached(raw):
            if str(file.id) == id and (content := await api.call(fetch(file.url))) is not None:
                return content
    raise PermanentError(f"Discord no longer has {attachment.name}. Attach it again.")
