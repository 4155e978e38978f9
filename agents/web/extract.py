"""A program that turns documents into text. It runs apart from the bot, where it can be killed.

In: a line of JSON, then the document's bytes. Out: a line of JSON with `title` and `text`, or `error`.
"""

import codecs
import io
import json
import signal
import sys
from itertools import islice

MAX_PDF_PAGES = 200
MAX_CHARACTERS = 500_000
MAX_MEMORY = 1 << 30
_TEXT_TYPES = ("json", "xml", "yaml", "javascript")


class Unreadable(Exception):
    pass


def extract(body: bytes, content_type: str, charset: str | None) -> tuple[str, str]:
    """The document's title and its main text."""
    start = body[:1024].removeprefix(codecs.BOM_UTF8).lstrip().lower()
    unlabelled = content_type == "application/octet-stream"
    if start.startswith(b"%pdf-"):
        title, text = _pdf(body)
    elif "html" in content_type or (unlabelled and start.startswith((b"<!doctype html", b"<html"))):
        title, text = _html(_decoded(body, charset) if charset else body)
    elif content_type.startswith("text/") or content_type.endswith(_TEXT_TYPES):
        title, text = "", _decoded(body, charset or "utf-8")
    else:
        raise Unreadable("This is not a web page, a PDF or text.")
    if not text.strip():
        raise Unreadable("The page has no readable text. It may be a scan, or need JavaScript or a login.")
    if len(text) > MAX_CHARACTERS:
        text = f"{text[:MAX_CHARACTERS]}\n\n[The rest is too long to be read.]"
    return " ".join(title.split())[:300], text.strip()


def _decoded(body: bytes, charset: str) -> str:
    try:
        return body.decode(charset, errors="replace").removeprefix("\ufeff")
    except LookupError:
        return _decoded(body, "utf-8")


def _html(page: str | bytes) -> tuple[str, str]:
    import trafilatura

    page = page if isinstance(page, str) else trafilatura.utils.decode_file(page)
    # trafilatura turns down a page that leaves out the optional <html> tag.
    tree = trafilatura.load_html(page if "<html" in page.lower() else f"<html>{page}</html>")
    if tree is None:
        return "", ""
    title = tree.findtext(".//title") or ""
    return title, trafilatura.extract(tree) or trafilatura.html2txt(tree)


def _pdf(body: bytes) -> tuple[str, str]:
    import pypdf

    try:
        reader = pypdf.PdfReader(io.BytesIO(body))
        text = "\n\n".join(page.extract_text() for page in islice(reader.pages, MAX_PDF_PAGES))
        if text.strip() and len(reader.pages) > MAX_PDF_PAGES:
            text += f"\n\n[Only the first {MAX_PDF_PAGES} of {len(reader.pages)} pages were read.]"
        return str(reader.metadata.title or "") if reader.metadata else "", text
    except pypdf.errors.PyPdfError:
        raise Unreadable("The PDF is damaged or needs a password.") from None


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    while line := sys.stdin.buffer.readline():
        job = json.loads(line)
        # The bot kills a worker that overruns. The alarm does it if the bot was killed first.
        signal.alarm(int(job["seconds"]) + 5)
        try:
            title, text = extract(sys.stdin.buffer.read(job["size"]), job["content_type"], job["charset"])
            result = {"title": title, "text": text}
        except Unreadable as error:
            result = {"error": str(error)}
        signal.alarm(0)
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
