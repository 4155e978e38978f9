"""Downloading the files that people share."""

import re

from yarl import URL

from bot.platforms.interface import Attachment, PermanentError, TransientError
from bot.platforms.network import check_size, read_file
from bot.platforms.slack.api import Api, faults, scope_fix
from bot.platforms.slack.content import OUTSIDE
from bot.platforms.slack.payloads import child, count, string

SLACK_DOMAINS = (".slack.com", ".slack-gov.com")
WHOLE_PAGE = re.compile(rb"\s*<(!doctype|html)", re.IGNORECASE)


async def download(api: Api, attachment: Attachment, limit: int) -> bytes:
    address, size = attachment.locator, attachment.size
    if address.startswith(OUTSIDE):
        raise PermanentError("Slack only shows it from another site. Upload it if I should look at it.")
    if address.isalnum():
        file = child(await api.read("files.info", file=address), "file")
        address = string(file, "list_csv_download_url", "url_private_download", "url_private")
        size = count(file, "size")
    try:
        url = URL(address)
    except ValueError:
        url = URL()
    if not url.host:
        raise PermanentError("It was deleted, or Slack hides it from the bot. Upload it again.")
    if not may_see_token(url, URL(api.web.base_url)):
        raise PermanentError(f"{attachment.name} is kept outside Slack. Upload the file itself.")
    check_size(attachment, size, limit)
    with faults("a download"):
        # aiohttp drops the header when a redirect leaves the origin.
        headers = {"Authorization": f"Bearer {api.web.token}"}
        async with api.session.get(url, headers=headers, proxy=api.web.proxy) as response:
            if response.status == 429 or response.status >= 500:
                raise TransientError(f"Slack put off a download (HTTP {response.status})")
            if response.status != 200:
                raise PermanentError(f"Slack no longer gives out {attachment.name} (HTTP {response.status}).")
            content = await read_file(response, attachment, limit)
    # A canvas is HTML of another size than stated too, but it is a fragment.
    if response.content_type == "text/html" and len(content) != size and WHOLE_PAGE.match(content):
        raise PermanentError(
            f"Slack sent its sign-in page in place of {attachment.name}. Either the file is not shared with "
            f"the bot, or a scope is missing. {scope_fix('files:read')}"
        )
    return content


def may_see_token(url: URL, api_url: URL) -> bool:
    if (url.scheme, url.host, url.port) == (api_url.scheme, api_url.host, api_url.port):
        return True
    return url.scheme == "https" and f".{url.host}".endswith(SLACK_DOMAINS)
