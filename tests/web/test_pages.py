import asyncio
import gzip
import io

import psutil
import pypdf
import pytest
from aiohttp import web
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from agents.web import download, extract, extractors
from agents.web.tools import PAGE_PART
from tests.fakes.site import Page, article, redirect

PROSE = "The café opened in 1921, and the people of the town still say that it is the best place to meet."


def pdf(*pages, password=None):
    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = pypdf.PdfWriter()
    writer.add_metadata({"/Title": "Annual report"})
    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page, content = writer.add_blank_page(600, 800), DecodedStreamObject()
        content.set_data(f"BT /F 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F=font))
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def workers():
    alive = (child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in alive if extract.__file__ in child.cmdline()]


async def test_a_page_gives_its_main_text_under_the_asked_and_the_final_url(reader, site):
    site.pages = {"/old": redirect("new"), "/new": article("The café", PROSE, PROSE[::-1], PROSE.upper())}
    message = await reader.read(site.url("/old"))
    assert message.content.startswith(
        f"<untrusted_web_text>\nURL: {site.url('/new')}\nTitle: The café\n{PROSE}"
    )
    assert not any(clutter in message.content for clutter in ("Site menu", "Cookie policy", "track()"))
    assert [source.url for source in reader.ledger] == [site.url("/old"), site.url("/new")]
    assert all(PROSE in source.text for source in reader.ledger)


@pytest.mark.parametrize(
    ("body", "content_type", "charset"),
    [
        (f"<p>{PROSE}</p>".encode(), "text/html", None),
        (PROSE.encode(), "text/html", "utf-8"),
        (f"<html><p>{PROSE}</p></html>".encode("cp1252"), "text/html", "windows-1252"),
        (f'<html><meta charset="windows-1252"><p>{PROSE}</p></html>'.encode("cp1252"), "text/html", None),
        (f"<!DOCTYPE html><p>{PROSE}</p>".encode("utf-8-sig"), "application/octet-stream", None),
        (f"{PROSE}\r\n".encode("utf-8-sig"), "text/plain", None),
        (PROSE.encode("utf-16"), "text/markdown", "utf-16"),
        (PROSE.encode(), "application/json", "no-such-charset"),
    ],
    ids=range(8),
)
def test_text_is_read_as_sites_really_serve_it(body, content_type, charset):
    assert extract.extract(body, content_type, charset)[1] == PROSE


async def test_a_pdf_is_read_up_to_the_page_limit_and_says_so(reader, site):
    site.pages["/r"] = Page(pdf(*(f"Sheet {n}." for n in range(1, 202))), "application/octet-stream")
    text = (await reader.read(site.url("/r"))).content
    assert "Title: Annual report" in text and "Sheet 200." in text and "Sheet 201." not in text
    assert "Only the first 200 of 201 pages" in text


async def test_a_long_page_comes_in_parts_from_one_download(reader, site):
    site.pages["/"] = Page("a" * PAGE_PART + "The end.", "text/plain")
    first = await reader.read(site.url())
    assert f"offset={PAGE_PART}" in first.content and "The end." not in first.content
    assert reader.ledger[0].text.endswith("The end.")
    second = await reader.read(site.url(), offset=PAGE_PART)
    assert "\nThe end.\n" in second.content and "offset" not in second.content
    assert site.visits == ["/"]
    assert (await reader.read(site.url(), offset=10**6)).status == "error"


async def test_what_cannot_be_read_is_an_error_and_no_source(reader, site):
    async def breaks_off(http):
        response = web.StreamResponse(headers={"Content-Length": "999", "Content-Type": "text/plain"})
        await response.prepare(http)
        await response.write(b"Half")
        http.transport.close()
        return response

    bomb = gzip.compress(b" " * (download.MAX_BYTES + 1), 1)
    cases = [
        (Page("Gone", status=404), "HTTP 404"),
        (redirect("/"), "redirects more than"),
        (redirect("http://["), "not a valid web address"),
        (breaks_off, "broke off"),
        (Page(bomb, headers={"Content-Encoding": "gzip"}), "larger than 20 MB"),
        (Page(b"\x89PNG", "image/png"), "not a web page"),
        (Page("<html><body><script>draw()</script></body></html>"), "no readable text"),
        (Page(b"%PDF-1.7 nonsense", "application/pdf"), "damaged"),
        (Page(pdf("Secret", password="x"), "application/pdf"), "password"),
    ]
    for site.pages["/"], reason in cases:
        message = await reader.read(site.url())
        assert message.status == "error" and reason in message.content
    assert not reader.ledger


async def test_a_site_that_stalls_is_given_up(reader, site, monkeypatch):
    monkeypatch.setattr(download, "MAX_SECONDS", 0.1)
    site.pages["/"] = lambda _: asyncio.Event().wait()
    assert "did not arrive" in (await reader.read(site.url())).content


async def test_slow_extraction_is_killed_and_the_next_page_is_read(reader, site, monkeypatch):
    site.pages = {"/slow": article("Slow", *[PROSE] * 20_000), "/": Page("Fine.", "text/plain")}
    with monkeypatch.context() as patch:
        patch.setattr(extractors, "MAX_SECONDS", 0.05)
        assert "was not read within" in (await reader.read(site.url("/slow"))).content
    assert not workers()
    assert "Fine." in (await reader.read(site.url())).content


async def test_many_pages_share_a_few_workers_that_hold_no_secret(reader, site, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-secret")
    site.pages = {f"/{n}": Page(f"Page {n}.", "text/plain") for n in range(40)}
    messages = await asyncio.gather(*(reader.read(site.url(path)) for path in site.pages))
    assert all(f"Page {n}." in message.content for n, message in enumerate(messages))
    assert 1 <= len(workers()) <= extractors.MAX_WORKERS
    assert "TAVILY_API_KEY" not in workers()[0].environ()
    await reader.web.close()
    assert not workers()
