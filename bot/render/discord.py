"""Markdown as Discord reads it."""

import re
from collections.abc import Callable, Iterable

from bot.render.blocks import Line
from bot.render.dialect import GAP, Dialect, unlinked
from bot.render.layout import layout
from bot.render.spans import Span, bold
from bot.render.split import messages

LIMIT = 2000
MENTION_ROOM = 24
"""A post may get a mention in front: `<@`, up to 20 digits, `>` and a space."""

_MARK = re.compile(r"[\\*~|`\[\]]|<(?![\s=])|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
_LINE_MARK = re.compile(r"^(?=[#>]|-[ #])|^\d+(?=\. )")
_MASKABLE = re.compile(r"[^\[\]\\`<]+|\[[\w ,]+\]")
"""Discord does not undo escapes in a link's label, so only these labels can mask a URL."""


def render(markdown: str) -> list[str]:
    return messages(layout(markdown), _DISCORD)


def _text(text: str) -> str:
    return _MARK.sub(r"\\\g<0>", unlinked(text))


def _code(code: str) -> str:
    return f"`` {code.replace('`', f'`{GAP}')} ``" if "`" in code else f"`{code}`"


def _link(label: str, url: str) -> str:
    # The angle brackets keep Discord from fetching the page and showing its picture.
    target = f"<{url.replace('(', '%28').replace(')', '%29')}>"
    if not label:
        return target
    if url[0] in "hH" and _MASKABLE.fullmatch(label) and not re.search(r"\*|~~|\|\||__", label):
        return f"[{label}]({target})"
    return f"{_text(label)} ({target})"


def _line(line: Line, draw: Callable[[Iterable[Span]], str]) -> str:
    native = 0 < line.heading <= 3 and not line.depth
    text = draw(bold(line.spans) if line.heading and not native else line.spans)
    text = f"{'#' * line.heading} {text}" if native and text else _LINE_MARK.sub(r"\g<0>\\", text)
    text = f"{'   ' * (line.depth - 1)}{line.marker} {text}" if line.marker else "   " * line.depth + text
    # A bare `>` is not a quote, and the space after it would be trimmed.
    return f"> {text.rstrip() or GAP}" if line.quoted else text


_DISCORD = Dialect(
    limit=LIMIT - MENTION_ROOM,
    marks={"strong": "**", "em": "*", "s": "~~"},
    text=_text,
    code=_code,
    link=_link,
    line=_line,
    fence=lambda language, code: f"```{language}\n{code}\n```",
)
