"""The HTTP that both adapters do outside their SDKs."""

import aiohttp

from bot.platforms.interface import Attachment, PermanentError


def check_size(attachment: Attachment, size: int, limit: int) -> None:
    if size > limit:
        raise PermanentError(f"{attachment.name} is larger than the limit of {limit:,} bytes.")


async def read_file(response: aiohttp.ClientResponse, attachment: Attachment, limit: int) -> bytes:
    """Read a download, and stop at the limit whatever size was claimed."""
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        check_size(attachment, len(content), limit)
    return bytes(content)
