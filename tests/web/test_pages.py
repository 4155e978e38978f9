import asyncio
import gzip
import io

import psutil
import pypdf
import pytest
from aiohttp import web
from pypdf.annotations import Link, Text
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


PRICE = "The “café” charges 5 € for a cup, which the people of the town still say is a fair price."
JAPANESE = "この喫茶店は①番の人気で、町の人々は今でも最高の待ち合わせ場所だと言っています。"
CHINESE = "朱镕基曾经来过这家咖啡馆，镇上的人们仍然说这是最好的见面地点。"
RUSSIAN = "Кафе открылось давно, и жители города до сих пор говорят, что это лучшее место для встреч."


@pytest.mark.parametrize(
    ("text", "markup", "encoding", "content_type"),
    [
        (PROSE, "<p>{}</p>", "utf-8", "text/html"),
        (PROSE, "{}", "utf-8", "text/html; charset=utf-8"),
        (PROSE, "<html><p>{}</p></html>", "cp1252", "text/html; charset=windows-1252"),
        (PROSE, '<html><meta charset="windows-1252"><p>{}</p></html>', "cp1252", "text/html"),
        (PROSE, "<!DOCTYPE html><p>{}</p>", "utf-8-sig", "application/octet-stream"),
        (PROSE, "<!DOCTYPE html><p>{}</p>", "utf-8", ""),
        (PROSE, "{}\r\n", "utf-8-sig", "text/plain"),
        (PROSE, "{}", "utf-16", "text/markdown; charset=utf-16"),
        (PROSE, "{}", "utf-8", "application/json; charset=no-such-charset"),
        (PROSE, "{}", "utf-8", "text/plain; charset=base64"),
        (PRICE, "<p>{}</p>", "cp1252", 'Text/HTML; Charset="ISO-8859-1"'),
        (PRICE, "{}", "cp1252", "text/plain; charset=us-ascii"),
        (PRICE, '<meta charset="latin1"><p>{}</p>', "cp1252", "text/html"),
        (PRICE, '<meta charset="latin1"><p>{}</p>', "utf-8", "text/html; charset=utf-8"),
        (PRICE, "<p>{}</p>", "utf-8-sig", "text/html; charset=iso-8859-1"),
        (PRICE, '<meta charset="utf-16"><p>{}</p>', "utf-8", "text/html"),
        (PRICE, '<?xml version="1.0" encoding="iso-8859-1"?><html><p>{}</p></html>', "cp1252", "text/html"),
        (JAPANESE, "<p>{}</p>", "cp932", "text/html; charset=Shift_JIS"),
        (CHINESE, "<p>{}</p>", "gbk", "text/html; charset=gb2312"),
        (RUSSIAN, "<p>{}</p>", "cp1251", "text/html"),
    ],
    ids=range(20),
)
def test_text_is_decoded_as_a_browser_decodes_it(text, markup, encoding, content_type):
    body = markup.format(text).encode(encoding)
    assert extract.extract(body, content_type, "https://example.org/")[1] == text


def text_of(body, head=""):
    page = f"<html><head>{head}</head><body>{body}</body></html>"
    return extract.extract(page.encode(), "text/html", "https://example.org/news/today")[1]


@pytest.mark.parametrize(
    ("head", "href", "shown"),
    [
        ("", "report?a=1&amp;b=2#end", "[the report](https://example.org/news/report?a=1&b=2#end)"),
        ("", " //other.example/a b ", "[the report](https://other.example/a%20b)"),
        ("", "/Tea_(meal)", "[the report](https://example.org/Tea_%28meal%29)"),
        ('<base href="/old/">', "report", "[the report](https://example.org/old/report)"),
        ('<base href="/old/">', "mailto:ada@example.org", "the report"),
        ("", "#notes", "the report"),
        ("", "javascript:open()", "the report"),
        ("", "http://[", "the report"),
    ],
)
def test_a_link_stays_in_its_sentence_if_it_leads_to_another_page(head, href, shown):
    body = f'<article><p>{PROSE} See <a href="{href}">the report</a>.</p></article>'
    assert text_of(body, head) == f"{PROSE} See {shown}."


def test_an_index_keeps_its_links_and_code_its_characters():
    items = "".join(f'<li><a href="/r/{n}">Release {n}</a></li>' for n in range(400))
    code = '<pre>let a: <a href="/slice">[u8]</a>;</pre>'
    text = text_of(f'<nav><a href="/login">Log in</a></nav><main><p>{PROSE}</p>{code}<ul>{items}</ul></main>')
    assert "let a: [u8];" in text and "(https://example.org/slice)" in text
    assert "[Release 7](https://example.org/r/7)" in text
    assert "login" not in text and text.endswith("[101 more are left out.]")


def test_a_pdf_keeps_its_links():
    writer = pypdf.PdfWriter(io.BytesIO(pdf("See the data.")))
    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="A note"))
    writer.add_annotation(0, Link(rect=(0, 0, 9, 9), url="https://example.org/data"))
    writer.write(file := io.BytesIO())
    text = extract.extract(file.getvalue(), "application/pdf", "https://example.org/")[1]
    assert text.startswith("See the data.") and text.endswith("(https://example.org/data)")


async def test_a_link_is_resolved_against_where_the_redirects_ended(reader, site):
    page = Page(f'<p>{PRICE} <a href="menu">Menu</a></p>'.encode("cp1252"), "text/html; charset=iso-8859-1")
    site.pages = {"/old": redirect("/cafe/"), "/cafe/": page}
    shown = f"{PRICE} [Menu]({site.url('/cafe/menu')})"
    assert shown in (await reader.read(site.url("/old"))).content
    assert reader.ledger[0].text == shown


async def test_sites_are_told_who_runs_the_bot(researcher, site):
    await researcher(fetch_allow=(site.address,), contact="ops@example.org\r\nX: y").read(site.url())
    agent = site.requests[0].headers["User-Agent"]
    assert agent == "Mozilla/5.0 (compatible; threadcrew-bot; +ops@example.org%0D%0AX: y)"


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
