"""Checks the prose in the files that are attached to an answer."""

import html
import re
from collections.abc import Iterable

from markdown_it import MarkdownIt

from agents.evidence.check import check
from agents.evidence.posts import marked, render_document
from agents.evidence.reading import MOST_BYTES
from agents.evidence.text import literal
from agents.evidence.text.links import bare
from agents.seam import Turn

_PROSE = re.compile(r"\.(?:md|markdown|rst|(?P<plain>txt)|(?P<html>html?)|(?P<sealed>pdf|docx|pptx))$", re.I)
_SENTENCE = re.compile(r"(?:[^\W\d]+,? ){3}|[。、，]|\]\(|: https?:")
_HTML_BLOCK = re.compile(
    r"(?is)(<(?:script|style|pre|svg)\b.*?(?:</(?:script|style|pre|svg)>|\Z)"
    r"|<(?!/?(?:a|b|i|em|strong|code|span|su[bp])\b)[^<>]*>)"
)
_ANCHOR = re.compile(r"""(?is)<a\b[^<>]*?\bhref\s*=\s*["']?([^"'\s<>]+)[^<>]*>((?:(?!</?a\b).)*)(?:</a>)?""")


async def check_files(turn: Turn, paths: Iterable[str]) -> list[str]:
    """Mark the faults in those files in which a model wrote prose. A second call changes nothing.

    Returns a note for each document that has an invented link and cannot be rewritten, such as a PDF.
    """
    kinds = {path: match.lastgroup for path in paths if (match := _PROSE.search(path))}
    if not kinds:
        return []
    listing, runs, remarks = await turn.files.listing(), await turn.ledger.runs(), []
    uploads = {version for path, version in listing.items() if path.startswith("in/")}
    for path, kind in kinds.items():
        if path not in listing or listing[path] in uploads:
            continue
        name = literal.span(path.rpartition("/")[2], 80)
        writers = [run for run in runs if path in run.files]
        program = "\n".join(text for run in writers for text in [run.command, *run.code.values()])
        if kind == "sealed":
            addresses = " ".join(link.url for link in bare(program) if "schemas." not in link.host)
            if (await check(addresses, turn, None, in_file=True)).faults:
                remarks.append(f"{name} may hold an unverified link.")
            continue
        text = (await turn.files.read(path)).decode(errors="replace")
        # The links in a program's output came from its data, unless the model typed them.
        is_data = writers and not any(link.url in program for link in bare(text))
        if is_data or (kind == "plain" and not _SENTENCE.search(text)):
            continue
        if len(re.sub(r"data:[^\"')]*", "", text)) > MOST_BYTES:
            remarks.append(f"{name} is too long to be checked.")
            continue
        if kind == "html":
            result = await _marked_html(text, turn)
        elif path.startswith("article/"):
            result = await render_document(text, turn)
        else:
            checked = await check(text, turn, None, in_file=True)
            result = marked(checked) + "\n" if checked.faults else text
        if result != text:
            await turn.files.save({path: result.encode()})
    return remarks


async def _marked_html(page: str, turn: Turn) -> str:
    """Each run of text that has a link is checked as Markdown, and replaced only if it has a fault."""
    parts = _HTML_BLOCK.split(page)
    for index in range(0, len(parts), 2):
        text = _ANCHOR.sub(r"[\2](\1)", parts[index])
        text = " ".join(html.unescape(re.sub("<[^<>]*>", "", re.sub("</?code>", "`", text))).split())
        if bare(text) and (checked := await check(text, turn, None, in_file=True)).faults:
            parts[index] = MarkdownIt("js-default").renderInline(marked(checked))
    return "".join(parts)
