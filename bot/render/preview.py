"""The start of an answer that is too long to post."""

import re
from bisect import bisect_right
from itertools import accumulate

from bot.render.parser import parse
from bot.render.plain import literal
from bot.render.spans import lines_of, plain
from bot.render.split import words

_ITEMS = ("paragraph_open", "tr_open")


def opening(markdown: str, limit: int) -> str:
    """Markdown of at most `limit` characters: the first whole blocks, or else the start of the first."""
    if len(markdown) <= limit:
        return markdown
    lines = re.split(r"\r\n?|\n", markdown.strip("\r\n"))
    fitting = bisect_right(list(accumulate(len(line) + 1 for line in lines)), limit + 1)
    tokens = parse("\n".join(lines))
    body = [(t, t.map[0], t.map[1]) for t in tokens if t.map and t.type != "heading_open"]
    blocks = [end for token, _, end in body if token.level == 0 and end <= fitting]
    items = [end for token, _, end in body if token.type in _ITEMS and end <= fitting]
    if ends := blocks or items:
        return "\n".join(lines[: ends[-1]]).rstrip()

    start = next((line for token, line, _ in body if token.level == 0 and line <= fitting), 0)
    headings = "".join(f"{line}\n" for line in lines[:start])
    room = limit - len(headings)
    leaf = next((token for token, line, _ in body if line >= start and token.content.strip()), None)
    if leaf is None or room < 1:
        return headings.rstrip()
    if leaf.type == "inline":
        # As literal text, because a cut inside inline code would set its URL free.
        text = " ".join(plain(line) for line in lines_of(leaf))
        return headings + _start([*words(literal(text))], room - 1).rstrip(" \\") + "…"
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", leaf.content[:limit]))])
    room -= 2 * len(fence) + 2
    code = _start(leaf.content.splitlines(keepends=True), room) or _start([*words(leaf.content)], room)
    return f"{headings}{fence}\n{code.rstrip()}\n{fence}" if code.strip() else headings.rstrip()


def _start(pieces: list[str], room: int) -> str:
    return "".join(pieces[: bisect_right(list(accumulate(map(len, pieces))), room)])
