"""Block Kit blocks as text in Slack's markup, with lists, code and tables written as in Markdown."""

from collections.abc import Iterable, Iterator

from bot.platforms.slack.payloads import Raw, child, children, count, string
from bot.platforms.slack.text import escape

CONTROLS = ("actions", "context_actions", "input", "button", "overflow", "static_select")
TEXT_FIELDS = ("title", "subtitle", "text", "body", "description", "details", "output", "accessory")
LIST_FIELDS = ("fields", "elements", "tasks", "sources", "child_blocks")
MENTIONS = {
    "user": ("@", "user_id"),
    "channel": ("#", "channel_id"),
    "usergroup": ("!subteam^", "usergroup_id"),
    "broadcast": ("!", "range"),
}
STYLES = {"code": "`", "strike": "~"}
"""The styles that change what words mean."""
DEEPEST_LIST = 8


def markup_of_blocks(blocks: Iterable[Raw]) -> str:
    return "\n".join(line for block in blocks for line in _lines(block) if line)


def link(url: str, label: str) -> str:
    """Write a link from a plain URL and a label that is markup already. Either may be empty."""
    if not url:
        return label
    target = escape(url).replace("|", "%7C")
    return f"<{target}|{label}>" if label else f"<{target}>"


def _lines(block: Raw) -> Iterator[str]:
    match block.get("type"):
        case "rich_text_section":
            yield _inline(block).removesuffix("\n")
        case "rich_text_preformatted":
            yield f"```\n{_inline(block)}\n```"
        case "rich_text_quote":
            yield from (f"&gt; {line}" for line in _inline(block).splitlines())
        case "rich_text_list":
            yield from _items(block)
        case "table" | "data_table":
            yield _table(block)
        case "markdown" | "raw_text":
            yield escape(string(block, "text"))
        case "raw_number":
            yield escape(string(block, "text") or str(block.get("value", "")))
        case kind if kind not in CONTROLS:
            yield from _fields(block)


def _fields(block: Raw) -> Iterator[str]:
    """Sections, cards, videos and the kinds that Slack has yet to add keep their text in the same fields."""
    for key in TEXT_FIELDS:
        yield string(block, key)
        if inner := child(block, key):
            yield from _lines(inner)
    for key in LIST_FIELDS:
        for inner in children(block, key):
            yield from _lines(inner)
    yield link(string(block, "title_url", "video_url", "image_url", "url"), escape(string(block, "alt_text")))


def _items(block: Raw) -> Iterator[str]:
    indent = "    " * min(count(block, "indent"), DEEPEST_LIST)
    for number, item in enumerate(children(block, "elements"), count(block, "offset") + 1):
        marker = f"{number}." if block.get("style") == "ordered" else "-"
        yield f"{indent}{marker} {_inline(item)}"


def _table(block: Raw) -> str:
    rows = block.get("rows")
    cells = [[*map(_cell, row)] for row in rows if isinstance(row, list)] if isinstance(rows, list) else []
    if not any(cells):
        return ""
    header, *body = cells
    width = max(map(len, cells))
    header += [""] * (width - len(header))
    lines = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * width, *body))
    return f"{escape(string(block, 'caption'))}\n{lines}"


def _cell(cell: object) -> str:
    """An empty cell can be null, and still holds its column."""
    markup = markup_of_blocks([cell]) if isinstance(cell, dict) else ""
    # The bar inside a link's tag is markup. Any other would start a new cell.
    pieces = [piece.rpartition(">") for piece in markup.split("<")]
    markup = "<".join(tag + end + text.replace("|", "\\|") for tag, end, text in pieces)
    return "&lt;br&gt;".join(markup.splitlines())


def _inline(block: Raw) -> str:
    return "".join(
        _styled(_element(element), child(element, "style")) for element in children(block, "elements")
    )


def _styled(markup: str, style: Raw) -> str:
    for name, mark in STYLES.items():
        if style.get(name) and markup.strip():
            markup = f"{mark}{markup}{mark}"
    return markup


def _element(element: Raw) -> str:
    kind = string(element, "type")
    if kind in MENTIONS:
        prefix, key = MENTIONS[kind]
        return f"<{prefix}{escape(string(element, key))}>"
    if kind == "emoji":
        return f":{escape(string(element, 'name'))}:"
    if kind == "date":
        return f"<!date^{count(element, 'timestamp')}^|{escape(string(element, 'fallback'))}>"
    return link(string(element, "url"), escape(string(element, "text", "label", "value")))
