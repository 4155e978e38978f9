"""The HTTP that both adapters do outside their SDKs."""

import platform
import ssl
from functools import cache

import aiohttp
import truststore

from bot.platforms.interface import Attachment, PermanentError


@cache
def system_certificates() -> ssl.SSLContext:
    """Trust what the operating system trusts. Python's own store is empty on a fresh macOS install."""
    # On Linux the standard context reads the same store, and truststore would reload it for each connection.
    if platform.system() == "Linux":
        return ssl.create_default_context()
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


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
