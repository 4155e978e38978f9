"""What Slack says was written, as a `Message`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.platforms.interface import Attachment, Message, Place
from bot.platforms.slack.text import markup_of, plain, tagged, unescape

Raw = Mapping[str, Any]

SPOKEN = {None, "file_share", "thread_broadcast", "bot_message", "me_message"}
QUESTION = "threadcrew_question"
ASKED = " asked: "


def metadata(raw: Raw, kind: str) -> Raw:
    found = raw.get("metadata") or {}
    return found.get("event_payload") or {} if found.get("event_type") == kind else {}


@dataclass(frozen=True)
class Identity:
    """Who the bot is, and so what a message means to it."""

    user: str
    bot: str | None
    team: str
    enterprise: str | None

    def wrote(self, raw: Raw) -> bool:
        return raw.get("user") == self.user or (self.bot is not None and raw.get("bot_id") == self.bot)

    def place(self, channel: str, raw: Raw, private: bool) -> Place:
        direct = channel.startswith("D")
        thread = raw.get("thread_ts") or raw["ts"]
        if direct and thread == raw.get("ts"):
            thread = ""
        return Place("slack", self.team, channel, thread, direct, private or direct)

    def is_foreign(self, team: str | None) -> bool:
        # In an Enterprise organisation another workspace may still be a colleague's: the profile decides.
        return not self.enterprise and team not in (None, "", self.team)

    def read(self, raw: Raw, place: Place, names: Mapping[str, str] | None = None) -> Message | None:
        """None for the bot's own posts and for system messages."""
        names = names or {}
        if self.wrote(raw):
            return _question(raw, place)
        author = raw.get("user") or raw.get("bot_id")
        if raw.get("subtype") not in SPOKEN or not author:
            return None
        markup = markup_of(raw)
        called = tagged(markup)
        return Message(
            id=raw["ts"],
            place=place,
            author=author,
            text=plain(markup, self.user, names),
            sent_at=float(raw["ts"]),
            author_name=_name(raw) or names.get(author, ""),
            from_bot=bool(raw.get("bot_id")) or author == "USLACKBOT",
            outsider=self.is_foreign(raw.get("user_team") or raw.get("team")),
            mentions_bot=self.user in called or raw.get("type") == "app_mention",
            mentions_others=bool(called - {self.user}),
            attachments=tuple(_attachment(file) for file in raw.get("files") or () if _present(file)),
            quoted="\n".join(
                f"{shared.get('author_name', '')}: {plain(shared.get('text', ''), self.user, names)}"
                for shared in raw.get("attachments") or ()
                if shared.get("is_share") or shared.get("is_msg_unfurl")
            ),
        )


def _question(raw: Raw, place: Place) -> Message | None:
    """The post that stands for a `/crew` command holds all that is needed to hear it again."""
    asked = metadata(raw, QUESTION)
    if not asked:
        return None
    return Message(
        id=raw["ts"],
        place=place,
        author=asked["author"],
        text=unescape(raw["text"].partition(ASKED)[2]),
        sent_at=float(raw["ts"]),
        author_name=asked["name"],
        mentions_bot=True,
    )


def _name(raw: Raw) -> str:
    person, app = raw.get("user_profile") or {}, raw.get("bot_profile") or {}
    return (
        person.get("display_name") or person.get("real_name") or raw.get("username") or app.get("name") or ""
    )


def _present(file: Raw) -> bool:
    return file.get("mode") not in ("tombstone", "hidden_by_limit")


def _attachment(file: Raw) -> Attachment:
    # In a channel shared with another organisation a file arrives as its id alone.
    locator = file.get("url_private_download") or file.get("url_private") or file["id"]
    return Attachment(file.get("name") or file["id"], file.get("size") or 0, locator)
