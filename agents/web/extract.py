"""A program that turns web pages into text. It runs apart from the bot, where it can be killed."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import quote

from ada_url import join_url

from agents.extraction.worker import Unreadable, serve

MAX_PDF_PAGES = 200
MAX_CHARACTERS = 500_000
MAX_OTHER_LINKS = 300
_TEXT_TYPES = ("json", "xml", "yaml", "javascript")
_UNLABELLED = ("", "application/octet-stream")
_NOWHERE = "#nowhere"
"""The target of a link of which only the label is kept."""
_LINK_TO_NOWHERE = re.compile(rf"\[((?:\\.|[^\[\]\\]){{0,5000}})\]\({_NOWHERE}\)")
_SITE_FURNITURE = (
    "ancestor::nav or ancestor::footer or ancestor::*[@role='navigation' or @role='contentinfo']"
)


def extract(body: bytes, content_type: str, url: str) -> tuple[str, str]:
    """Give the document's title and its main text, with its links written as `[label](address)`."""
    from w3lib.encoding import html_to_unicode

    kind = content_type.partition(";")[0].strip().lower()
    start = body[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith(b"%pdf-"):
        title, text = _pdf(body, url)
    elif "html" in kind or (kind in _UNLABELLED and start.startswith((b"<!doctype html", b"<html"))):
        title, text = _html(html_to_unicode(content_type, body, url=url)[1], url)
    elif kind.startswith("text/") or kind.endswith(_TEXT_TYPES):
        title, text = "", html_to_unicode(content_type, body, url=url)[1]
    else:
        raise Unreadable("This is not a web page, a PDF or text.")
    if not text.strip():
        raise Unreadable("The page has no readable text. It may be a scan, or need JavaScript or a login.")
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}\n\n[The rest is too long to be read.]"
    return " ".join(title.split())[:300], text.strip()


def _html(page: str, url: str) -> tuple[str, str]:
    import trafilatura

    # trafilatura turns down a page that leaves out the optional <html> tag.
    tree = trafilatura.load_html(page if "<html" in page.lower() else f"<html>{page}</html>")
    if tree is None:
        return "", ""
    title = tree.findtext(".//title") or ""
    links = _resolve_links(tree, url)
    text = trafilatura.extract(tree, include_links=True) or trafilatura.html2txt(tree)
    return title, _with_other_links(_LINK_TO_NOWHERE.sub(_label, text), links)


def _label(link: re.Match[str]) -> str:
    return link[1].replace(r"\[", "[").replace(r"\]", "]")


def _resolve_links(tree: Any, url: str) -> dict[str, str]:
    """Make each link absolute in place. Give the labels of those outside the site's menus, by address."""
    bases = [_address(url, href) for href in tree.xpath("//base/@href")]
    base = next(filter(None, bases), url)
    for unused in tree.xpath("//base"):
        unused.attrib.clear()
    labels: dict[str, str] = {}
    for anchor in tree.iter("a"):
        address = _address(base, anchor.get("href", "#"))
        if not address or address.partition("#")[0] == url.partition("#")[0]:
            anchor.set("href", _NOWHERE)
            continue
        # Code keeps its characters, so its links are only listed.
        anchor.set("href", _NOWHERE if anchor.xpath("ancestor::pre") else address)
        if not anchor.xpath(_SITE_FURNITURE) and not labels.get(address):
            labels[address] = anchor.xpath("normalize-space()") or anchor.xpath("string(.//img/@alt)")
    return labels


def _address(base: str, href: str) -> str | None:
    """Resolve a link as a browser does. Give None if it leads to no web page."""
    try:
        address = join_url(base, href)
    except ValueError:
        return None
    if not address.startswith(("http://", "https://")):
        return None
    # These would end the address in Markdown.
    return re.sub(r"[()|\\`]", lambda match: quote(match[0]), address)


def _with_other_links(text: str, labels: Mapping[str, str]) -> str:
    """List the links that the text lacks. trafilatura drops lists of links, which are all of an index page."""
    shown = set(re.findall(r"\]\(([^()\s]+)\)", text))
    others = [address for address in labels if address not in shown]
    if not others:
        return text
    lines = [text, "", "Other links on the page:"]
    for address in others[:MAX_OTHER_LINKS]:
        label = " ".join(re.sub(r"[\[\]\\]", " ", labels[address]).split())[:100]
        lines.append(f"- [{label or 'link'}]({address})")
    if len(others) > MAX_OTHER_LINKS:
        lines.append(f"[{len(others) - MAX_OTHER_LINKS} more are left out.]")
    return "\n".join(lines)


def _pdf(body: bytes, url: str) -> tuple[str, str]:
    import pypdf

    try:
        reader = pypdf.PdfReader(io.BytesIO(body))
        pages = list(islice(reader.pages, MAX_PDF_PAGES))
        text = "\n\n".join(page.extract_text() for page in pages)
        if not text.strip():
            return "", ""
        if len(reader.pages) > MAX_PDF_PAGES:
            text += f"\n\n[Only the first {MAX_PDF_PAGES} of {len(reader.pages)} pages were read.]"
        title = str(reader.metadata.title or "") if reader.metadata else ""
        addresses = (_address(url, href) for page in pages for href in _pdf_links(page))
        return title, _with_other_links(text, dict.fromkeys(filter(None, addresses), ""))
    except pypdf.errors.PyPdfError:
        raise Unreadable("The PDF is damaged or needs a password.") from None


def _pdf_links(page: Any) -> Iterator[str]:
    annotations = page.annotations
    for annotation in annotations if isinstance(annotations, list) else ():
        # Most annotations are not links, and a damaged one should not cost the text.
        with suppress(KeyError, TypeError):
            yield str(annotation.get_object()["/A"]["/URI"])


def _answer(body: bytes, job: dict[str, Any]) -> dict[str, Any]:
    title, text = extract(body, job["content_type"], job["url"])
    return {"title": title, "text": text}


if __name__ == "__main__":
    serve(_answer)
