"""Markdown as Slack's mrkdwn. Post it with `parse="none"` and unfurling off."""

import html
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import accumulate

from bot.render import slack_tables
from bot.render.blocks import Line, Table
from bot.render.dialect import Dialect, size, unlinked
from bot.render.layout import layout
from bot.render.spans import Span, bold, joined
from bot.render.split import messages

LIMIT = 3000
BULLETS = "•◦▪"

# mrkdwn has no backslash escape. A soft hyphen, which is not shown, keeps a mark from opening.
_SHY = "\u00ad"
_OPENING_MARK = re.compile(r"(?<![^\W_])[*_~](?=\S)")
# Nothing hides a backtick, so it becomes the accent that looks like it.
_ACCENT = "\u02cb"


def render(markdown: str) -> list[str]:
    """Return each message's text. A table is a line in it, which `segments` takes out again."""
    return messages(layout(markdown), replace(_SLACK, table=slack_tables.encode))


def segments(text: str) -> list[str | Table]:
    """Split a text from `render` into its runs of mrkdwn and its table."""
    pieces = slack_tables.LINE.split(text)
    return [slack_tables.decode(piece) or piece.strip("\n") for piece in pieces if piece.strip()]


def without_table(text: str) -> list[str]:
    """Return a text from `render` as runs of mrkdwn alone, for where Slack takes no table."""
    runs: list[str] = []
    for segment in segments(text):
        runs += [segment] if isinstance(segment, str) else messages([segment], _SLACK)
    return runs


def summary(text: str) -> str:
    """Return the start of a text from `render` for notifications, search and screen readers."""
    lines: list[str] = []
    for segment in segments(text):
        if isinstance(segment, str):
            lines.append(segment)
        else:
            lines += [_SLACK.draw_line(Line(()), joined(row, " | ")) for row in segment.rows]
    ends = accumulate(size(line) + 1 for line in lines)
    return "\n".join(line for line, end in zip(lines, ends, strict=True) if end <= LIMIT + 1) or "A table"


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _inert(text: str) -> str:
    return _escaped(unlinked(text)).replace("`", _ACCENT)


def _text(text: str) -> str:
    paired = {mark for mark in "*_~" if text.count(mark) > 1}
    return _OPENING_MARK.sub(lambda mark: _SHY + mark[0] if mark[0] in paired else mark[0], _inert(text))


def _link(label: str, url: str) -> str:
    return f"<{_escaped(url)}|{_escaped(label).replace('`', _ACCENT)}>" if label else f"<{_escaped(url)}>"


def _line(line: Line, draw: Callable[[Iterable[Span]], str]) -> str:
    text = draw(bold(line.spans) if line.heading else line.spans)
    if text.startswith("&gt;"):
        text = _SHY + text
    if line.marker:
        marker = BULLETS[(line.depth - 1) % len(BULLETS)] if line.marker == "-" else line.marker
        text = f"{'    ' * (line.depth - 1)}{marker} {text}"
    else:
        text = "    " * line.depth + text
    return f"> {text}" if line.quoted else text


_SLACK = Dialect(
    limit=LIMIT,
    marks={"strong": "*", "em": "_", "s": "~"},
    text=_text,
    code=lambda code: f"`{_inert(code)}`",
    link=_link,
    line=_line,
    fence=lambda _language, code: f"```\n{_escaped(code)}\n```",
    marks_need_space=True,
)
