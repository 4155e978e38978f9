"""markdown-it, set up so that it drops no text and stays quick on hostile input."""

import re
from functools import cache

from markdown_it import MarkdownIt, rules_block
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from bot.render.bare_urls import address_at
from bot.render.marks import emphasis, keep_backslash, strikethrough

DEEPEST = 16
"""A quote is one level and a list two. Deeper marks are shown as text."""
LAZY_LINES = 8
"""How many lines without `>` may continue a quote."""

_SCHEME = re.compile(r"(?<![a-z0-9])https?\Z", re.IGNORECASE)
_CRON_LINE = re.compile(r"\*(?=(?: \S+){0,3} \*(?: |$))(?: [*\d][*\d/,-]*){4}(?: (?!\* \*)|$)")


def parse(markdown: str) -> list[Token]:
    return _parser().parse(markdown)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": DEEPEST + 4})
    # A definition such as `[1]: https://…` would vanish, so it stays text with its URL.
    parser.enable(["table", "strikethrough"]).disable("reference")
    rules = parser.block.ruler
    rules.at("table", _table, {"alt": ["paragraph"]})
    rules.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
    rules.before("blockquote", "too_deep", _too_deep)
    rules.before("hr", "cron", _cron_line, {"alt": ["paragraph"]})
    parser.inline.ruler.after("text", "bare_url", _bare_url)
    parser.inline.ruler.after("bare_url", "flush", _flush)
    parser.inline.ruler.before("escape", "backslash", keep_backslash)
    parser.inline.ruler.at("emphasis", emphasis)
    parser.inline.ruler.at("strikethrough", strikethrough)
    return parser


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it throws away whatever lies past `maxNesting`."""
    return state.level >= DEEPEST and rules_block.paragraph(state, start, end, silent)


def _cron_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A schedule such as `* * * * *` would become a rule or nested bullets, and lose its stars."""
    if not _CRON_LINE.match(getLine(state, start)):
        return False
    if not silent:
        line_max, state.lineMax = state.lineMax, start + 1
        rules_block.paragraph(state, start, start + 1, False)
        state.lineMax = line_max
    return True


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Unbounded, each of many short quotes looks ahead to the end of the text."""
    opens = rules_block.blockquote(state, start, end, True)
    if silent or not opens:
        return opens
    stop, lazy = start, 0
    while stop < end and not state.isEmpty(stop):
        first = state.src[state.bMarks[stop] + state.tShift[stop]]
        if state.sCount[stop] < state.blkIndent or first != ">":
            lazy += 1
        if lazy > LAZY_LINES:
            break
        stop += 1
    line_max, state.lineMax = state.lineMax, stop
    rules_block.blockquote(state, start, stop, False)
    state.lineMax = line_max
    return True


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Cells past the header's count would be dropped, so they join the row's last cell."""
    first = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    cells: list[Token] = []
    for token in state.tokens[first:]:
        if token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close" and (lines := cells[-1].map):
            row = getLine(state, lines[0]).strip().removeprefix("|")
            extra = [cell.strip() for cell in escapedSplit(row)[len(cells) :]]
            cells[-1].content = " | ".join(filter(None, [cells[-1].content, *extra]))
            cells = []
    return True


def _bare_url(state: StateInline, silent: bool) -> bool:
    """A URL written out in the text is a link, and its `_` and `*` are not emphasis."""
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    scheme = _SCHEME.search(state.pending[-6:])
    if not scheme:
        return False
    before = state.pending.removesuffix(scheme[0])[-1:]
    if not (rest := address_at(state.src, state.pos, state.posMax, before)):
        return False
    url = scheme[0] + unescapeAll(rest)
    state.pending = state.pending.removesuffix(scheme[0])
    state.push("link_open", "a", 1).attrs = {"href": state.md.normalizeLink(url)}
    state.push("link_close", "a", -1)
    state.pos += len(rest)
    return True


def _flush(state: StateInline, silent: bool) -> bool:
    """markdown-it copies all of its pending text for each character that it adds."""
    if not silent and len(state.pending) > 1000 and state.src[state.pos] != "\n":
        state.pushPending()
    return False
