"""Links to Slack's messages."""

import re
from urllib.parse import parse_qs, urlsplit

from bot.platforms.history import MessageRef
from bot.platforms.slack.files import SLACK_DOMAINS
from bot.platforms.slack.payloads import timestamp
from bot.platforms.slack.text import unescape

CHANNEL = r"(?P<channel>[CDG][A-Z0-9_]+)"
PATHS = (
    re.compile(rf"/(?:archives|messages)/{CHANNEL}(?:/p(?P<seconds>[0-9]{{1,11}})(?P<micros>[0-9]{{6}}))?/?"),
    # The address bar of Slack in a browser.
    re.compile(
        rf"/client/\w+/{CHANNEL}(?:/(?:thread/\w+-)?(?P<seconds>[0-9]{{1,11}})\.(?P<micros>[0-9]{{6}}))?/?"
    ),
)


def permalink(site: str, ref: MessageRef) -> str:
    """Build what `chat.getPermalink` would give. `site` is the workspace's address."""
    link = f"{site.rstrip('/')}/archives/{ref.channel}"
    if ref.id:
        link += f"/p{ref.id.replace('.', '')}"
    return link if ref.thread in ("", ref.id) else f"{link}?thread_ts={ref.thread}&cid={ref.channel}"


def parse_permalink(site: str, link: str) -> MessageRef | None:
    try:
        url = urlsplit(unescape(link.strip().strip("<>").partition("|")[0]))
    except ValueError:
        return None
    if url.hostname != urlsplit(site).hostname and not f".{url.hostname}".endswith(SLACK_DOMAINS):
        return None
    if not (match := next(filter(None, (path.fullmatch(url.path) for path in PATHS)), None)):
        return None
    id = f"{match['seconds']}.{match['micros']}" if match["seconds"] else ""
    query = {name: values[0] for name, values in parse_qs(url.query).items()}
    return MessageRef(match["channel"], id, timestamp(query, "thread_ts"))
