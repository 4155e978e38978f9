"""A web site on loopback. Put `site.address` in THREADCREW_FETCH_ALLOW to let `read_page` reach it."""

from dataclasses import dataclass, field
from html import escape

from aiohttp import web

from tests.fakes.server import LoopbackServer


@dataclass
class Page:
    body: str | bytes
    content_type: str = "text/html; charset=utf-8"
    status: int = 200
    headers: dict = field(default_factory=dict)


def article(title, *paragraphs):
    text = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)
    return Page(
        f"<!doctype html><html><head><title>{escape(title)}</title><script>track()</script></head><body>"
        f'<nav><a href="/">Site menu</a></nav><article>{text}</article><footer>Cookie policy</footer>'
        "</body></html>"
    )


def redirect(location, **headers):
    return Page("", status=302, headers={"Location": location, **headers})


class FakeSite(LoopbackServer):
    """`pages` maps a path to a `Page`, a string of HTML, or an async function that handles the request."""

    def __init__(self, pages=None):
        self.pages = dict(pages or {})
        self.requests = []

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    @property
    def visits(self):
        return [request.path for request in self.requests]

    def url(self, path="/"):
        return self.origin + path

    async def handle(self, http):
        self.requests.append(http)
        page = self.pages.get(http.path, Page("Not found", status=404))
        if callable(page):
            return await page(http)
        page = Page(page) if isinstance(page, str) else page
        body = page.body.encode() if isinstance(page.body, str) else page.body
        headers = {"Content-Type": page.content_type, **page.headers}
        return web.Response(body=body, status=page.status, headers=headers)
