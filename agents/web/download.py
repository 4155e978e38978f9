"""Fetch a URL within limits on where, how long and how much."""

import asyncio
from dataclasses import dataclass
from urllib.parse import quote

import aiohttp
import yarl
from ada_url import URL, join_url
from langchain_core.tools import ToolException

from agents.web.addresses import AllowList, PrivateAddress, public_socket
from agents.web.tls import system_certificates

MAX_BYTES = 20_000_000
MAX_REDIRECTS = 8
MAX_SECONDS = 30.0
MAX_URL = 4000
_REDIRECTS = (301, 302, 303, 307, 308)
_ACCEPT = "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5"


@dataclass(frozen=True)
class Download:
    url: str
    """Where the redirects ended."""
    content_type: str
    """The whole header, with its parameters."""
    body: bytes


class Downloader:
    def __init__(self, allowed: AllowList, contact: str | None) -> None:
        self._allowed = allowed
        self._headers = {"User-Agent": _user_agent(contact), "Accept": _ACCEPT}
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def get(self, address: str) -> Download:
        """Fetch a document. Raises `ToolException`, whose text holds nothing that the server wrote."""
        try:
            async with asyncio.timeout(MAX_SECONDS):
                return await self._follow(address)
        except TimeoutError:
            raise ToolException(f"The page did not arrive within {MAX_SECONDS:g} seconds.") from None
        except aiohttp.ClientSSLError:
            raise ToolException("No secure connection could be made to the site.") from None
        except aiohttp.ClientConnectorError as error:
            if isinstance(error.os_error, PrivateAddress):
                raise ToolException(
                    "This leads to a private address, and only public sites can be read. "
                    "The operator can list a host in THREADCREW_FETCH_ALLOW."
                ) from None
            raise ToolException("The site cannot be reached. Check the address.") from None
        except ValueError:
            raise ToolException("This is not a valid web address, or it redirects to none.") from None
        except (aiohttp.ClientError, OSError):
            raise ToolException("The site's reply broke off or was malformed.") from None

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    async def _follow(self, address: str) -> Download:
        for _ in range(MAX_REDIRECTS + 1):
            if len(address) > MAX_URL:
                raise ToolException(f"The address is longer than {MAX_URL:,} characters.")
            url = URL(address)
            if url.protocol not in ("http:", "https:"):
                raise ToolException("Only http and https addresses can be read.")
            session = self._session(guarded=url not in self._allowed)
            async with session.get(yarl.URL(url.href, encoded=True), allow_redirects=False) as response:
                if response.status in _REDIRECTS and "Location" in response.headers:
                    address = join_url(url.href, response.headers["Location"])
                elif response.status >= 300:
                    raise ToolException(f"The site answered HTTP {response.status}. Try another source.")
                else:
                    return Download(url.href, response.headers.get("Content-Type", ""), await _body(response))
        raise ToolException(f"The page redirects more than {MAX_REDIRECTS} times.")

    def _session(self, guarded: bool) -> aiohttp.ClientSession:
        if guarded not in self._sessions:
            self._sessions[guarded] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    socket_factory=public_socket if guarded else None, ssl=system_certificates()
                ),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers=self._headers,
                # A proxy would make the connection for us, past the guard.
                trust_env=False,
                max_field_size=32_768,
            )
        return self._sessions[guarded]


def _user_agent(contact: str | None) -> str:
    """Name the program and who runs it, as Wikimedia's policy for bots asks."""
    about = ["compatible", "threadcrew-bot"]
    if contact and contact.strip():
        about.append("+" + quote(contact.strip(), safe=":/?#@&=+%, "))
    return f"Mozilla/5.0 ({'; '.join(about)})"


async def _body(response: aiohttp.ClientResponse) -> bytes:
    """aiohttp decompresses as it goes, so the count is of the real size."""
    body = bytearray()
    async for piece in response.content.iter_chunked(65_536):
        body += piece
        if max(len(body), response.content_length or 0) > MAX_BYTES:
            raise ToolException(f"The page is larger than {MAX_BYTES / 1e6:g} MB.")
    return bytes(body)
