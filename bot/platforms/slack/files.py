"""Downloading the files that people share."""

from yarl import URL

from bot.platforms.interface import Attachment, PermanentError, TransientError
from bot.platforms.slack.api import Api, faults, scope_fix

SLACK_DOMAINS = (".slack.com", ".slack-gov.com")


async def download(api: Api, attachment: Attachment, limit: int) -> bytes:
    too_large = PermanentError(f"{attachment.name} is larger than the limit of {limit:,} bytes.")
    address, size = attachment.locator, attachment.size
    if "://" not in address:
        file = (await api.read("files.info", file=address))["file"]
        address, size = file.get("url_private_download") or file.get("url_private", ""), file.get("size", 0)
    if size > limit:
        raise too_large
    if not may_see_token(URL(address), URL(api.web.base_url)):
        raise PermanentError(f"{attachment.name} is kept outside Slack. Upload the file itself.")
    content = bytearray()
    with faults("a download"):
        # aiohttp drops the header when a redirect leaves the origin.
        headers = {"Authorization": f"Bearer {api.web.token}"}
        async with api.session.get(address, headers=headers, proxy=api.web.proxy) as response:
            if response.status == 429 or response.status >= 500:
                raise TransientError(f"Slack put off a download (HTTP {response.status})")
            if response.status != 200:
                raise PermanentError(f"Slack no longer gives out {attachment.name} (HTTP {response.status}).")
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > limit:
                    raise too_large
    if response.content_type == "text/html" and len(content) != size:
        raise PermanentError(
            f"Slack sent its sign-in page in place of {attachment.name}. {scope_fix('files:read')}"
        )
    return bytes(content)


def may_see_token(url: URL, api_url: URL) -> bool:
    if (url.scheme, url.host, url.port) == (api_url.scheme, api_url.host, api_url.port):
        return True
    return url.scheme == "https" and f".{url.host}".endswith(SLACK_DOMAINS)
