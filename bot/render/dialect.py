"""What a platform has to say about its own markup, and the drawing that is common to all."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from bot.render.blocks import Line, Table
from bot.render.spans import STYLES, Span, merged

GAP = "\u200b"
"""A zero-width space. It parts characters that would mean something together."""

_PING = re.compile(r"@(?=everyone|here|channel\b)|(?<=<)[@#](?=[!&]?\d)", re.IGNORECASE)
_RISKY_IN_URL = re.compile(r"(?<=@)(?:e(?=veryone)|h(?=ere)|c(?=hannel))|~(?=~)|(?<=~)~", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    limit: int
    marks: Mapping[str, str]
    """The mark for each of `STYLES`."""
    text: Callable[[str], str]
    code: Callable[[str], str]
    link: Callable[[str, str], str]
    """From a label, which may be empty, and a URL that is safe inside any markup."""
    line: Callable[[Line, Callable[[Iterable[Span]], str]], str]
    fence: Callable[[str, str], str]
    """From a language and the code."""
    marks_need_space: bool = False
    table: Callable[[Table], Sequence[str]] | None = None
    """Gives a table as the platform's own, in pieces of which a message holds one, or nothing if it cannot."""

    def draw_line(self, line: Line, spans: Sequence[Span]) -> str:
        return _silenced(self.line(replace(line, spans=spans), self.draw_spans)).rstrip()

    def draw_code(self, language: str, lines: Iterable[str]) -> str:
        # Neither platform has longer fences, so a fence inside the code has to be broken up.
        code = re.sub(r"`{3,}", lambda run: GAP.join(run[0]), "\n".join(lines))
        return _silenced(self.fence(language, code))

    def draw_spans(self, spans: Iterable[Span]) -> str:
        drawn: list[str] = []
        was_marked = False
        for span in merged(spans):
            piece = self._span(span)
            marked = span.code or bool(span.styles)
            if drawn and self._collide(drawn[-1][-1], was_marked, piece[0], marked):
                drawn.append(GAP)
            drawn.append(piece)
            was_marked = marked
        return "".join(drawn).strip()

    def _collide(self, left: str, left_marked: bool, right: str, right_marked: bool) -> bool:
        if left.isspace() or right.isspace():
            return False
        if left_marked and right_marked:
            return True
        neighbour = right if left_marked else left if right_marked else " "
        return self.marks_need_space and (neighbour.isalnum() or not neighbour.isascii())

    def _span(self, span: Span) -> str:
        core = span.text.strip()
        if not core and not span.url:
            return span.text
        if span.code:
            return self.code(span.text)
        marks = [self.marks[style] for style in STYLES if style in span.styles]
        before, _, after = span.text.partition(core) if core else ("", "", "")
        body = self.link(core, safe_url(span.url)) if span.url else self.text(core)
        return "".join([before, *marks, body, *reversed(marks), after])


def size(text: str) -> int:
    """UTF-16 units: never fewer than code points or graphemes, so a limit holds however it is counted."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def unlinked(text: str) -> str:
    """Both platforms make a link of whatever looks like an address."""
    return re.sub(r"(?i):(?=//)|\bwww(?=\.)|\bdiscord(?=\.gg/)|\bmailto(?=:)", rf"\g<0>{GAP}", text)


def _silenced(text: str) -> str:
    return _PING.sub(rf"\g<0>{GAP}", text)


def safe_url(url: str) -> str:
    url = quote(url, safe="%/:?#@!$&'()+,;=", errors="replace")
    return _RISKY_IN_URL.sub(lambda found: f"%{ord(found[0]):02X}", url)
