"""All that a Slack message holds: its own words, what it quotes, and its files."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bot.platforms.interface import Attachment
from bot.platforms.slack.blocks import link, markup_of_blocks
from bot.platforms.slack.payloads import Raw, child, children, count, string
from bot.platforms.slack.text import escape

NO_PREVIEW = "[no preview available]"
CANVASES = ("quip", "canvas")
CLIPS = ("slack_audio", "slack_video")
OUTSIDE = "outside:"
"""Starts the locator of a picture that Slack shows and does not keep."""


def is_edited(new: Raw, old: Raw) -> bool:
    """Slack also reports a change for a link's preview, a reply, a pin, and a file that it has processed."""

    def content(message: Raw) -> tuple[str, list[str]]:
        return markup_of({**message, "files": None}), [string(file, "id") for file in kept_files(message)]

    return content(new) != content(old) if old else bool(new.get("edited"))


def kept_files(message: Raw) -> list[Raw]:
    """A file that was removed from a message leaves a tombstone."""
    return [file for file in children(message, "files") if file.get("mode") != "tombstone"]


def markup_of(message: Raw) -> str:
    """Return what the author wrote. Pasted cells come as an attachment, as an alert's text does."""
    lines = [_body(message)]
    lines += [_attachment(each) for each in children(message, "attachments") if not _is_quote(each)]
    lines += map(_file_note, children(message, "files"))
    return _joined(lines)


def quoted_markup(message: Raw) -> str:
    """Return the words of others that came with a message: forwards, link previews and emails."""
    quotes = []
    for each in filter(_is_quote, children(message, "attachments")):
        if _is_forward(each):
            author = escape(string(each, "author_name", "author_subname")) or "forwarded"
            quotes.append(f"{author}: {_forwarded(each) or '(no text)'}")
        elif preview := _attachment(each):
            quotes.append(f"link preview: {preview}")
    quotes += [_email(file) for file in children(message, "files") if _is_email(file)]
    return _joined(quotes)


def attachments_of(message: Raw) -> tuple[Attachment, ...]:
    files = children(message, "files") + _pictures(message)
    found = [attachment for file in files for attachment in _downloads(file)]
    found += _outside_pictures(message)
    for each in children(message, "attachments"):
        for source in (each, *_originals(each)):
            found += [replace(attachment, quoted=True) for attachment in attachments_of(source)]
    distinct: dict[str, Attachment] = {}
    for attachment in found:
        distinct.setdefault(attachment.locator, attachment)
    return tuple(distinct.values())


def _joined(lines: list[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, lines)))


def _body(message: Raw) -> str:
    """`text` is either a copy of the blocks or an app's summary of them."""
    text, blocks = string(message, "text"), children(message, "blocks")
    if text and not message.get("bot_id"):
        # Slack's own client writes all of the rich text into `text`.
        return _joined(
            [text, markup_of_blocks(block for block in blocks if block.get("type") != "rich_text")]
        )
    shown = markup_of_blocks(blocks)
    if shown and _words(text) <= _words(shown):
        return shown
    return text if _words(shown) <= _words(text) else _joined([text, shown])


def _words(markup: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", markup))


def _is_forward(attachment: Raw) -> bool:
    return any(attachment.get(flag) for flag in ("is_share", "is_msg_unfurl", "is_reply_unfurl"))


def _is_quote(attachment: Raw) -> bool:
    previews = ("from_url", "original_url", "app_unfurl_url", "is_app_unfurl")
    return _is_forward(attachment) or any(attachment.get(key) for key in previews)


def _originals(forward: Raw) -> list[Raw]:
    return [child(each, "message") for each in children(forward, "message_blocks")]


def _forwarded(forward: Raw) -> str:
    originals = _originals(forward)
    blocks = [block for source in (forward, *originals) for block in children(source, "blocks")]
    # The forward's `text` can be cut short or be a summary, so it is read as an app's is.
    lines = [markup_of({**forward, "blocks": blocks, "bot_id": True}), quoted_markup(forward)]
    for original in originals:
        lines += [markup_of({**original, "blocks": None}), quoted_markup(original)]
    return _joined(lines)


def _attachment(attachment: Raw) -> str:
    fields = children(attachment, "fields")
    lines = [
        string(attachment, "pretext"),
        string(attachment, "author_name"),
        link(string(attachment, "title_link"), string(attachment, "title")),
        string(attachment, "text"),
        *(f"{string(field, 'title')}: {field.get('value') or ''}" for field in fields),
        markup_of_blocks(children(attachment, "blocks")),
        link(string(attachment, "image_url"), ""),
        string(attachment, "footer"),
    ]
    return "\n".join(filter(None, lines)) or string(attachment, "fallback").replace(NO_PREVIEW, "")


def _pictures(message: Raw) -> list[Raw]:
    """An image block can show a file that is not among the message's own."""
    shown = (child(block, "slack_file") for block in children(message, "blocks"))
    return [{"name": "image", "id": file.get("id"), "url_private": file.get("url")} for file in shown if file]


def _outside_pictures(message: Raw) -> Iterator[Attachment]:
    """List the pictures that are given by address, so that the answer can say that they were not seen.

    Their author chose the address, which must never be fetched with the bot's token, even on Slack's hosts.
    """
    for holder in (message, *children(message, "blocks")):
        if url := string(holder, "image_url"):
            name = url.partition("?")[0].rpartition("/")[2][:80]
            yield Attachment(f"the picture {name}".strip(), 0, OUTSIDE + url)


def _is_email(file: Raw) -> bool:
    return file.get("filetype") == "email" and bool(string(file, "plain_text"))


def _email(file: Raw) -> str:
    sender = ", ".join(string(each, "original", "address") for each in children(file, "from"))
    return escape(f"email from {sender}: {string(file, 'subject', 'title')}\n{string(file, 'plain_text')}")


def _file_note(file: Raw) -> str:
    """Return what Slack says of a file whose own bytes tell a model nothing."""
    if file.get("is_external"):
        return link(string(file, "external_url", "url_private"), escape(string(file, "title", "name")))
    preview = child(child(file, "transcription"), "preview")
    if words := string(preview, "content"):
        return f"(Slack's transcript of the clip: {escape(words)}{'…' if preview.get('has_more') else ''})"
    if file.get("subtype") in CLIPS or child(file, "transcription"):
        return "(a clip whose words are unknown: Slack has no transcript of it yet)"
    return ""


def _downloads(file: Raw) -> Iterator[Attachment]:
    if _is_email(file):
        for each in children(file, "attachments"):
            yield Attachment(string(each, "filename"), count(each, "size"), string(each, "url"), quoted=True)
        return
    name = string(file, "name", "title") or "a file"
    if cells := string(file, "list_csv_download_url"):
        yield Attachment(f"{string(file, 'title') or name}.csv", 0, cells)
        return
    if file.get("filetype") in CANVASES:
        name = f"{string(file, 'title') or name}.html"
    # A file from another organisation, a deleted one and a hidden one arrive as an id alone.
    yield Attachment(name, count(file, "size"), string(file, "url_private_download", "url_private", "id"))
    if captions := string(file, "vtt"):
        yield Attachment(f"{name}.vtt", 0, captions)
