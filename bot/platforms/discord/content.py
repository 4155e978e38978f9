"""All that a Discord message holds: its own words, what it quotes, and its files.

discord.py leaves `author`, `mentions` and `components` unset where a payload lacks them or a part of them.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import discord

from bot.platforms.interface import Attachment

Content = discord.Message | discord.MessageSnapshot


def markup_of(raw: Content) -> str:
    """Return what the author wrote. A person's embeds are not theirs: they are previews of their links."""
    lines = [raw.content, *_displays(getattr(raw, "components", ()))]
    if not _has_previews(raw):
        lines += map(_embed, raw.embeds)
    lines += [f"(sticker: {sticker.name})" for sticker in raw.stickers]
    if isinstance(raw, discord.Message) and raw.poll:
        lines += [f"(poll: {raw.poll.question})", *map(_answer, raw.poll.answers)]
    return _joined(lines)


def quoted_markup(raw: discord.Message) -> str:
    """Return the words of others that came with a message: what it replies to or forwards, and previews."""
    quotes = _forwards(raw)
    if original := replied_to(raw):
        words = _joined([markup_of(original), *_forwards(original)])
        quotes.append(f"{original.author.display_name}: {words or '(no text)'}")
    elif raw.type is discord.MessageType.reply:
        quotes.append("someone: (a message that was deleted or could not be read)")
    if _has_previews(raw):
        quotes += [f"link preview: {preview}" for preview in map(_embed, raw.embeds) if preview]
    return _joined(quotes)


def attachments_of(raw: discord.Message, bot: int) -> tuple[Attachment, ...]:
    holders = [raw]
    # The bot's own files are in the workspace already.
    if (original := replied_to(raw)) and original.author.id != bot:
        holders.append(original)
    files = [
        Attachment(
            _name(file),
            int(file.size or 0),
            f"{holder.channel.id} {holder.id} {file.id} {file.url}",
            quoted=file not in raw.attachments,
        )
        for holder in holders
        for file in files_in(holder)
    ]
    files += [
        Attachment(
            name,
            0,
            f"{holder.channel.id} {holder.id} {id} {url}",
            quoted=holder is not raw or _has_previews(raw),
        )
        for holder in holders
        for id, (name, url) in media_in(holder).items()
    ]
    return tuple(files)


def media_in(raw: discord.Message) -> dict[str, tuple[str, str]]:
    """Return the name and address of each picture or file in embeds and components, by a made-up id.

    The address is that of Discord's own copy, which an author cannot set. It is empty where there is none.
    """
    contents: list[Content] = [raw, *raw.message_snapshots]
    media: list[Any] = []
    for content in contents:
        media += [embed.image if embed.image.url else embed.thumbnail for embed in content.embeds]
        media += [getattr(each, "media", None) for each in _flattened(getattr(content, "components", ()))]
    copies = {str(each.url): str(each.proxy_url or "") for each in media if each and each.url}
    return {
        f"media{number}": (url.partition("?")[0].rpartition("/")[2][-80:] or "picture", copy)
        for number, (url, copy) in enumerate(copies.items())
    }


def files_in(raw: discord.Message) -> list[discord.Attachment]:
    return [*raw.attachments, *(file for forward in raw.message_snapshots for file in forward.attachments)]


def replied_to(raw: discord.Message) -> discord.Message | None:
    original = raw.reference and raw.reference.resolved
    if isinstance(original, discord.Message) and hasattr(original, "author") and not raw.message_snapshots:
        return original
    return None


def mentioned_users(raw: discord.Message) -> list[discord.User | discord.Member]:
    return getattr(raw, "mentions", [])


def is_from_bot(raw: discord.Message) -> bool:
    return bool(raw.author.bot) or raw.webhook_id is not None


def _has_previews(raw: Content) -> bool:
    return isinstance(raw, discord.Message) and not is_from_bot(raw)


def _joined(lines: Iterable[object]) -> str:
    return "\n".join(str(line) for line in lines if line)


def _name(file: discord.Attachment) -> str:
    """Discord strips `filename` of most scripts, and then keeps the name without its ending in `title`."""
    name, title = str(file.filename or "a file"), str(file.title or "")
    _, dot, ending = name.rpartition(".")
    if not title:
        return name
    return f"{title.removesuffix(dot + ending)}.{ending}" if dot else title


def _forwards(raw: discord.Message) -> list[str]:
    return [f"forwarded: {markup_of(forward) or '(no text)'}" for forward in raw.message_snapshots]


def _answer(answer: discord.PollAnswer) -> str:
    votes = f" (votes: {answer.vote_count})" if answer.vote_count else ""
    return f"- {answer.text}{votes}"


def _embed(embed: discord.Embed) -> str:
    title = f"[{embed.title}]({embed.url})" if embed.title and embed.url else embed.title
    fields = (f"{field.name}: {field.value}" for field in embed.fields)
    picture = embed.image.url and f"(picture: {embed.image.url})"
    return _joined([embed.author.name, title, embed.description, *fields, picture, embed.footer.text])


def _displays(components: Iterable[object]) -> Iterator[str]:
    for component in _flattened(components):
        match component:
            case discord.TextDisplay():
                yield component.content
            case discord.Button(url=str(url)):
                yield f"[{component.label or 'link'}]({url})"
            case discord.ThumbnailComponent() | discord.MediaGalleryItem():
                yield f"(picture: {component.description or ''} {component.media.url})"
            case discord.FileComponent():
                yield f"(file: {component.media.url})"


def _flattened(components: Iterable[object]) -> Iterator[object]:
    for component in components:
        yield component
        yield from _flattened(getattr(component, "children", ()))
        yield from _flattened(getattr(component, "items", ()))
        if accessory := getattr(component, "accessory", None):
            yield from _flattened([accessory])
