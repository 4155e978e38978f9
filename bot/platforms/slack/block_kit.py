"""A part as the `text` and `blocks` of a Slack message."""

from collections.abc import Sequence

from bot.platforms.interface import Button, Part
from bot.platforms.mentions import mention_of, with_mention
from bot.platforms.slack.api import Json
from bot.render.blocks import Table
from bot.render.dialect import safe_url, size, unlinked
from bot.render.slack import LIMIT, segments, summary, without_table
from bot.render.spans import Span, bold, plain

ACTION = "threadcrew:"
LABEL_LIMIT = 75
STYLES = {"strong": "bold", "em": "italic", "s": "strike"}


def has_table(text: str) -> bool:
    return any(isinstance(segment, Table) for segment in segments(text))


def content_of(part: Part, *, tables: bool = True) -> Json:
    """Plain text needs no blocks. Beside blocks, Slack uses `text` only where it cannot show them."""
    shown: Sequence[str | Table]
    if has_table(part.text):
        text, shown = summary(part.text), segments(part.text) if tables else without_table(part.text)
    else:
        text, shown = part.text, [part.text] if part.text and part.buttons else []
    if shown or part.buttons:
        shown = _mentioning(part, shown)
    blocks = [_table(segment) if isinstance(segment, Table) else _section(segment) for segment in shown]
    if part.buttons:
        buttons = [_button(index, button) for index, button in enumerate(part.buttons)]
        blocks.append({"type": "actions", "elements": buttons})
    return {"text": with_mention(part, text), "blocks": blocks}


def _mentioning(part: Part, shown: Sequence[str | Table]) -> Sequence[str | Table]:
    """The mention joins the first section, or gets one of its own before a table or a full section."""
    if not (mention := mention_of(part)):
        return shown
    if shown and isinstance(shown[0], str) and size(first := with_mention(part, shown[0])) <= LIMIT:
        return [first, *shown[1:]]
    return [mention, *shown]


def _section(text: str) -> Json:
    # Without `verbatim`, Slack turns a bare @here in a section into a ping.
    return {"type": "section", "expand": True, "text": {"type": "mrkdwn", "text": text, "verbatim": True}}


def _button(index: int, button: Button) -> Json:
    label = button.label if len(button.label) <= LABEL_LIMIT else button.label[: LABEL_LIMIT - 1] + "…"
    return {
        "type": "button",
        "action_id": f"{ACTION}{index}",
        "value": button.value,
        "text": {"type": "plain_text", "text": label},
    }


def _table(table: Table) -> Json:
    header, *body = table.rows
    return {
        "type": "table",
        "rows": [[_cell(cell) for cell in row] for row in ([*map(bold, header)], *body)],
        "column_settings": [{"align": alignment, "is_wrapped": True} for alignment in table.alignments],
    }


def _cell(spans: Sequence[Span]) -> Json:
    text = plain(spans)
    if not text.strip() or not any(span.url or span.code or span.styles for span in spans):
        # Slack refuses an empty cell.
        return {"type": "raw_text", "text": unlinked(text) or " "}
    section = {"type": "rich_text_section", "elements": [*map(_element, spans)]}
    return {"type": "rich_text", "elements": [section]}


def _element(span: Span) -> Json:
    element: Json = {"type": "text", "text": unlinked(span.text)}
    if span.url:
        url = safe_url(span.url)
        element = {"type": "link", "url": url, "text": span.text or url}
    style = {name: True for mark, name in STYLES.items() if mark in span.styles}
    if span.code:
        style["code"] = True
    return {**element, "style": style} if style else element
