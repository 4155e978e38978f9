"""The form in which URLs are compared."""

import re
from urllib.parse import quote, unquote_to_bytes

from ada_url import URL

_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|dclid|msclkid|mc_cid|mc_eid|igshid|srsltid)=")
_ESCAPED_OR_UNSAFE = re.compile(r"%[0-9A-Fa-f]{2}|[^\w\-.~/?&=+;%]", re.ASCII)


def url_key(url: str) -> str:
    """Two URLs have one key when a browser would ask the same server for the same page.

    Tracking parameters and a trailing slash make no difference; the scheme, `www.` and a user name do.
    What is no URL is its own key.
    """
    try:
        parsed = URL(url)
    except ValueError:
        return url.strip()
    # A fragment such as `#/inbox` chooses the page of a single-page site.
    route = parsed.hash if parsed.hash.startswith(("#/", "#!")) and parsed.hash[2:] else ""
    query = "&".join(pair for pair in parsed.search[1:].split("&") if pair and not _TRACKING.match(pair))
    page = parsed.pathname.rstrip("/") + (f"?{query}" if query else "")
    user = f"{parsed.username}:{parsed.password}@" if parsed.username or parsed.password else ""
    return f"{parsed.protocol}//{user}{parsed.host}{_ESCAPED_OR_UNSAFE.sub(_one_spelling, page)}{route}"


def _one_spelling(match: re.Match[str]) -> str:
    return quote(unquote_to_bytes(match[0]), safe="")
