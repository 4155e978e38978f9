"""What Discord says was written, as a `Message`."""

import re
from collections.abc import Iterable, Iterator

import discord

from bot.platforms.discord.commands import from_echo
from bot.platforms.discord.places import time_of
from bot.platforms.interface import Attachment, Message, Place

TAG = re.compile(r"<(@!?|@&|#)(\d{1,20})>([:,]? ?)")
SPOKEN = {
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
}


def read(raw: discord.Message, place: Place, bot: int) -> Message | None:
    """None for the bot's own posts and for system messages."""
    if raw.author.id == bot:
        return question(raw, place, bot, raw.interaction_metadata.user) if raw.interaction_metadata else None
    if raw.type not in SPOKEN:
        return None
    own = _own_ids(raw, bot)
    return Message(
        id=str(raw.id),
        place=place,
        author=str(raw.author.id),
        text=_text(raw, bot),
        sent_at=time_of(raw.id),
        author_name=raw.author.display_name,
        from_bot=raw.author.bot or raw.webhook_id is not None,
        mentions_bot=mentions_bot(raw, bot),
        mentions_others=raw.mention_everyone or bool(_called(raw) - own),
        attachments=tuple(
            Attachment(file.filename, file.size, f"{raw.channel.id} {raw.id} {file.id} {file.url}")
            for file in attached(raw)
        ),
        quoted=_quoted(raw, bot),
    )


def question(echo: discord.Message, place: Place, bot: int, asker: discord.abc.User) -> Message | None:
    """The echo of a slash command holds all that is needed to hear it again."""
    if not (asked := from_echo(echo.content)):
        return None
    return Message(
        id=str(echo.id),
        place=place,
        author=str(asker.id),
        text=_plain(asked[0], echo, bot),
        sent_at=time_of(echo.id),
        author_name=asker.global_name or asker.name,
        mentions_bot=True,
        soul=asked[1],
    )


def attached(raw: discord.Message) -> list[discord.Attachment]:
    return [*raw.attachments, *(file for forward in raw.message_snapshots for file in forward.attachments)]


def mentions_bot(raw: discord.Message, bot: int) -> bool:
    return bool(_called(raw) & _own_ids(raw, bot))


def _called(raw: discord.Message) -> set[int]:
    return {*raw.raw_mentions, *raw.raw_role_mentions, *(user.id for user in raw.mentions)}


def _own_ids(raw: discord.Message, bot: int) -> set[int]:
    """The bot's managed role has the bot's name, and people pick it by mistake."""
    roles = (raw.guild.get_role(id) for id in raw.raw_role_mentions) if raw.guild else ()
    return {bot, *(role.id for role in roles if role and role.tags and role.tags.bot_id == bot)}


def _text(raw: discord.Message, bot: int) -> str:
    lines = [raw.content]
    # A person's embeds are previews of their links.
    if raw.author.bot or raw.webhook_id:
        lines += [*_embeds(raw.embeds), *_displays(raw.components)]
    return _plain("\n".join(filter(None, lines)), raw, bot)


def _plain(text: str, raw: discord.Message, bot: int) -> str:
    own, names = _own_ids(raw, bot), {user.id: user.display_name for user in raw.mentions}

    def readable(tag: re.Match[str]) -> str:
        id = int(tag[2])
        if id in own:
            return ""
        named = raw.guild and (raw.guild.get_role(id) or raw.guild.get_channel_or_thread(id))
        return f"{tag[1][0]}{named.name if named else names.get(id, id)}{tag[3]}"

    return TAG.sub(readable, text).strip()


def _embeds(embeds: Iterable[discord.Embed]) -> Iterator[str]:
    for embed in embeds:
        title = f"[{embed.title}]({embed.url})" if embed.title and embed.url else embed.title
        fields = (f"{field.name}: {field.value}" for field in embed.fields)
        yield from filter(None, (embed.author.name, title, embed.description, *fields, embed.footer.text))


def _displays(components: Iterable[object]) -> Iterator[str]:
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        yield from _displays(getattr(component, "children", ()))


def _quoted(raw: discord.Message, bot: int) -> str:
    for forward in raw.message_snapshots:
        return "forwarded: " + _plain("\n".join([forward.content, *_embeds(forward.embeds)]), raw, bot)
    original = raw.reference and raw.reference.resolved
    if isinstance(original, discord.Message):
        return f"{original.author.display_name}: {_text(original, bot)}"
    return ""
