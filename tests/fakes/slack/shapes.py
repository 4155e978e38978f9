"""The payloads that Slack's client makes of what people type, paste and forward."""

import html
import re

EMOJI = {
    "+1": "👍",
    "-1": "👎",
    "white_check_mark": "✅",
    "eyes": "👀",
    "ok_hand": "👌",
    "mag": "🔍",
    "tada": "🎉",
    "heart": "❤\ufe0f",
    "x": "❌",
}
SKIN_TONES = {chr(0x1F3FB + index): f"::skin-tone-{index + 2}" for index in range(5)}


def emoji_name(emoji):
    if emoji.startswith(":"):
        return emoji.strip(":")
    tone = SKIN_TONES.get(emoji[-1], "")
    base = emoji[:-1] if tone else emoji
    return next(name for name, each in EMOJI.items() if each == base) + tone


def section(*elements):
    elements = [{"type": "text", "text": each} if isinstance(each, str) else each for each in elements]
    return {"type": "rich_text_section", "elements": elements}


def rich(*elements):
    return {"type": "rich_text", "block_id": "typed", "elements": list(elements)}


def rich_text(markup):
    """The block that comes with whatever a person types, beside the same words in `text`."""
    return rich(section(*map(_element, filter(None, re.split(r"(<[^<>]+>)", markup)))))


def _element(piece):
    if piece[0] != "<":
        return html.unescape(piece)
    target, _, label = piece[1:-1].partition("|")
    for prefix, kind, key in [
        ("@", "user", "user_id"),
        ("#", "channel", "channel_id"),
        ("!subteam^", "usergroup", "usergroup_id"),
        ("!", "broadcast", "range"),
    ]:
        if target.startswith(prefix):
            return {"type": kind, key: target.removeprefix(prefix)}
    return {"type": "link", "url": html.unescape(target), **({"text": label} if label else {})}


def pasted_table(rows):
    """Spreadsheet cells are in neither `text` nor `blocks`. The first row is bold here, so it is rich text."""

    def cell(value, bold):
        if value is None or isinstance(value, dict):
            return value
        if isinstance(value, int | float):
            return {"type": "raw_number", "value": value, "text": str(value)}
        if bold:
            return rich(section({"type": "text", "text": value, "style": {"bold": True}}))
        return {"type": "raw_text", "text": value}

    cells = [[cell(value, number == 0) for value in row] for number, row in enumerate(rows)]
    return {"id": 1, "blocks": [{"type": "table", "rows": cells}], "fallback": "[no preview available]"}


def forward(original, author_name):
    wire, channel = original.wire, original.thread.channel
    shared = {
        "is_share": True,
        "is_msg_unfurl": True,
        "from_url": f"https://fake.slack.com/archives/{channel}/p{original.id.replace('.', '')}",
        "ts": original.id,
        "channel_id": channel,
        "author_name": author_name,
        "text": wire.get("text", ""),
        "fallback": f"[January 1st, 2026 9:00 AM] {author_name}: {wire.get('text', '')}",
        "footer": "Slack Conversation",
    }
    if "files" in wire:
        shared["files"] = wire["files"]
    if body := {key: wire[key] for key in ("blocks", "attachments") if key in wire}:
        shared["message_blocks"] = [{"channel": channel, "ts": original.id, "message": body}]
    return shared
