"""Downloading the files that people attach. No token goes with the request."""

import aiohttp

from bot.platforms.discord.api import UNKNOWN_CHANNEL, UNKNOWN_MESSAGE, Api
from bot.platforms.discord.content import files_in, media_in
from bot.platforms.interface import Attachment, PermanentError, TransientError
from bot.platforms.network import check_size, read_file
from bot.platforms.refusals import ignoring


async def download(api: Api, session: aiohttp.ClientSession, attachment: Attachment, limit: int) -> bytes:
    check_size(attachment, attachment.size, limit)

    async def fetch(url: str) -> bytes | None:
        if not url.startswith(("https://", "http://")):
            return None
        async with session.get(url) as response:
            if response.status == 429 or response.status >= 500:
                raise TransientError(f"Discord put off a download (HTTP {response.status})")
            return await read_file(response, attachment, limit) if response.status == 200 else None

    channel, message, id, url = attachment.locator.split(" ", 3)
    if (content := await api.call(fetch(url))) is not None:
        return content
    # The address has expired, and the message holds a fresh one.
    with ignoring(UNKNOWN_CHANNEL, UNKNOWN_MESSAGE):
        raw = await api.call(api.channel(channel).fetch_message(int(message)))
        urls = {str(file.id): str(file.url) for file in files_in(raw)}
        urls |= {key: url for key, (_, url) in media_in(raw).items()}
        if (content := await api.call(fetch(urls.get(id, "")))) is not None:
            return content
    if not id.isdecimal():
        raise PermanentError("Discord keeps no copy of it. Attach it if I should look at it.")
    raise PermanentError(f"Discord no longer has {attachment.name}. Attach it again.")
