"""What Discord says was written, as a `Message`."""

import logging
import re
from dataclasses import replace

import discord

from bot.platforms.dates import utc_time
from bot.platforms.discord.commands import from_echo
from bot.platforms.discord.content import (
    attachments_of,
    is_from_bot,
    markup_of,
    mentioned_users,
    quoted_markup,
    replied_to,
)
from bot.platforms.discord.parsers import PARTLY_READ
from bot.platforms.discord.places import is_private, time_of
from bot.platforms.interface import Message, Place
from bot.platforms.own_posts import is_status, without_guards

log = logging.getLogger(__name__)

MENTION = re.compile(r"<(@!?|@&|#)(\d{1,20})>([:,]? ?)")
EMOJI_OR_COMMAND = re.compile(r"<a?(:\w+:)\d+>|<(/[\w -]+):\d+>")
TIME = re.compile(r"<t:(-?\d+)(?::\w)?>")
ESCAPE = re.compile(r"(```.*?```|`[^`\n]+`)|\\([^\w\s]|_)", re.DOTALL)
"""Code, in which a backslash is itself, or an escaped mark."""
SPOKEN = (
    discord.MessageType.default,
    discord.MessageType.reply,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
)


class Reader:
    def __init__(self, client: discord.Client, bot: int) -> None:
        self._client = client
        self.bot = bot

    def read(self, raw: discord.Message, place: Place) -> Message | None:
        """Return None for the bot's own posts, for system messages, and for one that makes no sense."""
        try:
            if raw.author.id != self.bot:
                return self._message(raw, place) if raw.type in SPOKEN else None
            asked = raw.interaction_metadata
            return self.question(raw, place, asked.user) if asked else None
        except Exception:
            log.exception("Skipping message %s from Discord, which could not be read.", raw.id)
            return None

    def read_answer(self, raw: discord.Message, place: Place) -> Message | None:
        """Return a post of the bot's own, unless it is a status message or a note for one person."""
        if raw.author.id != self.bot or raw.type not in SPOKEN or raw.flags.ephemeral:
            return None
        buttons = (item for row in getattr(raw, "components", ()) for item in getattr(row, "children", ()))
        ids = (getattr(button, "custom_id", None) or "" for button in buttons)
        if is_status(raw.content, (id.split(":", 2)[-1] for id in ids)):
            return None
        message = self._message(raw, place)
        return replace(message, text=without_guards(ESCAPE.sub(_unescaped, message.text)), own=True)

    def question(self, echo: discord.Message, place: Place, asker: discord.abc.User) -> Message | None:
        """The echo of a slash command holds all that is needed to hear it again."""
        if not (asked := from_echo(echo.content)):
            return None
        text, soul = asked
        return Message(
            id=str(echo.id),
            place=place,
            author=str(asker.id),
            text=self._plain(text, echo, place),
            sent_at=time_of(echo.id),
            author_name=str(asker.global_name or asker.name),
            mentions_bot=True,
            soul=soul,
        )

    def mentions_bot(self, raw: discord.Message) -> bool:
        return bool(_called(raw) & self._own_ids())

    def _message(self, raw: discord.Message, place: Place) -> Message:
        try:
            markup, quoted, attachments = markup_of(raw), quoted_markup(raw), attachments_of(raw, self.bot)
        except Exception:
            log.exception("Reading only the words of message %s from Discord.", raw.id)
            markup, quoted, attachments = f"{raw.content}\n{PARTLY_READ}", "", ()
        return Message(
            id=str(raw.id),
            place=place,
            author=str(raw.author.id),
            text=self._with_title(self._plain(markup, raw, place), raw),
            sent_at=time_of(raw.id),
            author_name=str(raw.author.display_name or ""),
            from_bot=is_from_bot(raw),
            mentions_bot=self.mentions_bot(raw),
            mentions_others=bool(raw.mention_everyone or _called(raw) - self._own_ids()),
            attachments=attachments,
            quoted=self._plain(quoted, raw, place),
            edited_at=raw.edited_at.timestamp() if raw.edited_at else 0.0,
            top_level=place.thread == str(raw.id) and raw.type is not discord.MessageType.reply,
            author_ids=_bot_ids(raw) if is_from_bot(raw) else (),
        )

    def _with_title(self, text: str, raw: discord.Message) -> str:
        """Only a forum post holds its own first message. Its title is often the question itself."""
        post = self._client.get_channel(raw.id) if raw.id == raw.channel.id else None
        if not isinstance(post, discord.Thread) or text.startswith(post.name):
            return text
        return f"{post.name}\n{text}".strip()

    def _own_ids(self) -> set[int]:
        """The bot's managed role has the bot's name, and people pick it by mistake."""
        return {self.bot, *(role.id for server in self._client.guilds if (role := server.self_role))}

    def _plain(self, markup: str, raw: discord.Message, place: Place) -> str:
        def readable(mention: re.Match[str]) -> str:
            sign, id = mention[1][0], int(mention[2])
            if id in self._own_ids():
                return ""
            return f"{sign}{self._name(id, raw, place) or id}{mention[3]}"

        text = EMOJI_OR_COMMAND.sub(lambda tag: tag[1] or tag[2], markup)
        text = TIME.sub(lambda tag: utc_time(tag[1]) or tag[0], text)
        return MENTION.sub(readable, text).strip()

    def _name(self, id: int, raw: discord.Message, place: Place) -> str | None:
        # A message that was read from history does not know its server.
        server = None if place.direct else self._client.get_guild(int(place.workspace))
        if server and (channel := server.get_channel_or_thread(id)):
            # The bot can see a private channel whose name those who read this thread may not know.
            is_here = str(id) in (place.channel, place.thread)
            return channel.name if is_here or not is_private(channel) else None
        if server and (role := server.get_role(id)):
            return role.name
        original = replied_to(raw)
        mentioned = mentioned_users(raw) + (mentioned_users(original) if original else [])
        user = discord.utils.get(mentioned, id=id) or self._client.get_user(id)
        return user.display_name if user else None


def _bot_ids(raw: discord.Message) -> tuple[str, ...]:
    ids = (raw.author.id, raw.webhook_id, raw.application_id)
    return tuple(dict.fromkeys(str(id) for id in ids if id))


def _unescaped(match: re.Match[str]) -> str:
    return match[1] or match[2]


def _called(raw: discord.Message) -> set[int]:
    tagged = {int(id) for kind, id, _ in MENTION.findall(str(raw.content)) if kind != "#"}
    return tagged | {user.id for user in mentioned_users(raw)}
