"""A paragraph as lines of spans: runs of text that each have one look."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from markdown_it.token import Token

STYLES = ("strong", "em", "s")
_LINKABLE = re.compile(r"https?://[^/]|mailto:.", re.IGNORECASE)


class Span(NamedTuple):
    text: str
    styles: frozenset[str] = frozenset()
    code: bool = False
    url: str = ""
    """A link with no text shows its URL."""


def lines_of(inline: Token) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    depth = dict.fromkeys(STYLES, 0)
    styles: frozenset[str] = frozenset()
    tokens = iter(inline.children or ())
    for token in tokens:
        if token.tag in depth:
            depth[token.tag] += token.nesting
            styles = frozenset(style for style in STYLES if depth[style])
        elif token.type in ("softbreak", "hardbreak"):
            lines.append([])
        elif token.type == "link_open":
            lines[-1] += _link(token, _label(_inside_link(tokens)), styles)
        elif token.type == "image":
            lines[-1] += _link(token, _label(token.children or ()), styles)
        elif token.type == "code_inline":
            # Code takes no style: a `**` inside it would end the bold, and the code with it.
            lines[-1].append(Span(token.content, code=True))
        else:
            lines[-1].append(Span(_one_line(token.content), styles))
    return [merged(line) for line in lines]


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for (styles, code, url), run in groupby((s for s in spans if s.text or s.url), lambda span: span[1:]):
        alike = list(run)
        result += alike if url else [Span("".join(span.text for span in alike), styles, code)]
    return result


def plain(spans: Iterable[Span]) -> str:
    return "".join(span.text or span.url for span in spans)


def joined(cells: Iterable[Sequence[Span]], separator: str) -> list[Span]:
    spans: list[Span] = []
    for number, cell in enumerate(cells):
        spans += [Span(separator), *cell] if number else cell
    return merged(spans)


def bold(spans: Iterable[Span]) -> list[Span]:
    return merged(span if span.code else span._replace(styles=span.styles | {"strong"}) for span in spans)


def spelled_out(label: str, target: Span) -> Sequence[Span]:
    """A link as `label (target)`."""
    return [Span(f"{label} (", target.styles), target, Span(")", target.styles)] if label else [target]


def _inside_link(tokens: Iterator[Token]) -> Iterator[Token]:
    depth = 1
    for token in tokens:
        depth += token.nesting if token.tag == "a" else 0
        if not depth:
            return
        yield token


def _label(tokens: Iterable[Token]) -> str:
    return "".join(
        _label(token.children) if token.children else " " if token.tag == "br" else _one_line(token.content)
        for token in tokens
    )


def _link(token: Token, label: str, styles: frozenset[str]) -> Sequence[Span]:
    url = str(token.attrs.get("href") or token.attrs.get("src") or "")
    title = [Span(f" ({_one_line(str(token.attrs['title']))})", styles)] if "title" in token.attrs else []
    label = label.strip()
    if not url:
        return [Span(label, styles), *title]
    if not _LINKABLE.match(url):
        return [*spelled_out("" if label == url else label, Span(url, code=True)), *title]
    if label == url or (token.markup == "autolink" and "://" in label):
        label = ""
    if "://" in label:
        # A label that reads as one address must not hide another.
        return [*spelled_out(label, Span("", styles, url=url)), *title]
    return [Span(label, styles, url=url), *title]


def _one_line(text: str) -> str:
    """An entity such as `&#10;` must not start a line, where marks mean something else."""
    return re.sub(r"[\n\r\f\v\x85\u2028\u2029]", " ", text)
