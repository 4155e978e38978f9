"""Slack's markup, blocks and attachments as plain Markdown."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

TAG = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
CONTROLS = {"actions", "input", "button", "overflow", "static_select"}


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def tagged(markup: str) -> set[str]:
    """Whom the text calls on: people by id, and groups and `here` as they are."""
    calls = ("@", "!subteam", "!here", "!channel", "!everyone")
    return {target[1:] for target, _ in TAG.findall(markup) if target.startswith(calls)}


def plain(markup: str, bot: str, names: Mapping[str, str]) -> str:
    def readable(tag: re.Match[str]) -> str:
        target, label = tag[1], tag[2]
        if target[0] in "@#":
            return target[0] + (label or names.get(target[1:], target[1:]))
        if target[0] == "!":
            return label or "@" + target[1:].removeprefix("subteam^")
        # Slack links whatever looks like an address, `df.name` in code too.
        if label and target in (label, f"http://{label}", f"mailto:{label}", f"tel:{label}"):
            return label
        return f"[{label}]({target})" if label else target

    without_bot = re.sub(rf"<@{re.escape(bot)}(?:\|[^<>]*)?>[:,]? ?", "", markup)
    return unescape(TAG.sub(readable, without_bot)).strip()


def markup_of(message: Mapping[str, Any]) -> str:
    """All that a message shows. A person's blocks only repeat their text; an app's may be all there is."""
    text = message.get("text") or ""
    if not message.get("bot_id"):
        return text
    lines = [text, *_lines(message.get("blocks"))]
    if _only_rich_text(message) and text:
        lines = [text]
    for attachment in message.get("attachments") or ():
        lines += _attachment(attachment)
    return "\n".join(line for index, line in enumerate(lines) if line and (index == 0 or line != text))


def _only_rich_text(message: Mapping[str, Any]) -> bool:
    return all(block.get("type") == "rich_text" for block in message.get("blocks") or ())


def _attachment(attachment: Mapping[str, Any]) -> list[str]:
    title, link = attachment.get("title"), attachment.get("title_link")
    lines = [
        attachment.get("pretext"),
        f"<{link}|{title}>" if title and link else title,
        attachment.get("text"),
        *(f"{field.get('title', '')}: {field.get('value', '')}" for field in attachment.get("fields") or ()),
        *_lines(attachment.get("blocks")),
        attachment.get("footer"),
    ]
    return [line for line in lines if line] or [attachment.get("fallback") or ""]


def _lines(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from _lines(child)
    elif isinstance(node, dict):
        kind = node.get("type")
        if kind in ("rich_text_section", "rich_text_preformatted", "rich_text_quote"):
            yield "".join(_lines(node.get("elements")))
        elif kind == "link":
            yield f"<{node.get('url')}|{node.get('text') or node.get('url')}>"
        elif kind == "user":
            yield f"<@{node.get('user_id')}>"
        elif kind not in CONTROLS:
            for key in ("title", "text", "fields", "elements", "rows", "alt_text"):
                yield from _lines(node.get(key))
