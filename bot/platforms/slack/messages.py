"""What Slack says was written, as a `Message`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bot.platforms.interface import Message, Place
from bot.platforms.own_posts import is_status
from bot.platforms.slack.content import attachments_of, markup_of, quoted_markup
from bot.platforms.slack.payloads import Raw, child, children, metadata, string, timestamp
from bot.platforms.slack.text import plain, tagged, unescape

SPOKEN = ("", "file_share", "thread_broadcast", "bot_message", "me_message")
"""The subtypes that someone wrote. The rest are Slack's own notices."""
QUESTION = "threadcrew_question"
ASKED = " asked: "
SLACKBOT = "USLACKBOT"


@dataclass(frozen=True)
class Names:
    """What the directory found out about the ids in some messages."""

    by_id: Mapping[str, str] = field(default_factory=dict)
    people: frozenset[str] = frozenset()
    """The users who are known not to be bots."""
    unanswered: frozenset[str] = frozenset()
    """The ids on which Slack gave no answer in time."""
    bots: Mapping[str, Raw] = field(default_factory=dict)
    """What `bots.info` says of each bot id."""


def needs_bot_lookup(raw: Raw) -> bool:
    """An incoming webhook's post names only its bot id, while an operator may know it by its app."""
    is_reply = timestamp(raw, "thread_ts") not in ("", raw.get("ts"))
    return bool(string(raw, "bot_id")) and not string(raw, "user") and not is_reply


def needs_author_lookup(raw: Raw) -> bool:
    """A post that an app makes in a person's name carries the app's `bot_id`, just as a bot's does."""
    user = string(raw, "user")
    is_bot = raw.get("subtype") == "bot_message" or child(raw, "bot_profile").get("user_id") == user
    return bool(user and raw.get("bot_id") and not is_bot and not raw.get("client_msg_id"))


@dataclass(frozen=True)
class Identity:
    """Who the bot is, and so what a message means to it."""

    user: str
    bot: str | None
    team: str
    enterprise: str | None
    name: str = ""
    site: str = "https://slack.com/"
    """The workspace's address."""

    def wrote(self, raw: Raw) -> bool:
        if user := string(raw, "user"):
            return user == self.user
        return self.bot is not None and raw.get("bot_id") == self.bot

    def place(self, channel: str, raw: Raw, private: bool) -> Place:
        direct = channel.startswith("D")
        thread = timestamp(raw, "thread_ts") or raw["ts"]
        if direct and thread == raw["ts"]:
            thread = ""
        return Place("slack", self.team, channel, thread, direct, private or direct)

    def is_foreign(self, team: str) -> bool:
        # In an Enterprise organisation another workspace may still be a colleague's: the profile decides.
        return not self.enterprise and team not in ("", self.team)

    def is_heard(self, raw: Raw) -> bool:
        """Tell what someone said from the bot's own posts and from system messages."""
        if self.wrote(raw):
            return bool(string(metadata(raw, QUESTION), "author"))
        return string(raw, "subtype") in SPOKEN and bool(string(raw, "user", "bot_id"))

    def is_conversation(self, raw: Raw) -> bool:
        """Tell what someone said, or the bot answered, from system messages and the bot's status messages."""
        if self.is_heard(raw):
            return True
        if not self.wrote(raw) or string(raw, "subtype") not in SPOKEN:
            return False
        buttons = (button for block in children(raw, "blocks") for button in children(block, "elements"))
        return not is_status(string(raw, "text"), (string(button, "value") for button in buttons))

    def read(self, raw: Raw, place: Place, names: Names) -> Message | None:
        """Return None for the bot's own posts and for system messages."""
        if not self.is_heard(raw):
            return None
        return _question(raw, place) if self.wrote(raw) else self._message(raw, place, names)

    def read_own(self, raw: Raw, place: Place) -> Message:
        return replace(self._message(raw, place, Names()), own=True, from_bot=True)

    def _message(self, raw: Raw, place: Place, names: Names) -> Message:
        author, markup = string(raw, "user", "bot_id"), markup_of(raw)
        called, from_bot = tagged(markup), _is_from_bot(raw, names)
        name = string(child(raw, "user_profile"), "display_name", "real_name")
        if from_bot:
            name = name or string(raw, "username") or string(child(raw, "bot_profile"), "name")
        return Message(
            id=raw["ts"],
            place=place,
            author=author,
            text=plain(markup, self.user, names.by_id),
            sent_at=float(raw["ts"]),
            author_name=name or names.by_id.get(author, ""),
            from_bot=from_bot,
            outsider=self.is_foreign(string(raw, "user_team", "team")),
            mentions_bot=self.user in called or raw.get("type") == "app_mention",
            mentions_others=bool(called - {self.user}),
            attachments=attachments_of(raw),
            quoted=plain(quoted_markup(raw), self.user, names.by_id),
            edited_at=edit_time(raw),
            top_level=not place.direct and place.thread == raw["ts"],
            author_ids=_bot_ids(raw, names) if from_bot else (),
        )


def edit_time(raw: Raw) -> float:
    return float(timestamp(child(raw, "edited")) or 0)


def _bot_ids(raw: Raw, names: Names) -> tuple[str, ...]:
    # A workflow's bot id can differ from one run to the next.
    ids = [string(raw, key) for key in ("user", "bot_id", "app_id", "workflow_id")]
    for bot in (child(raw, "bot_profile"), names.bots.get(string(raw, "bot_id"), {})):
        ids += [string(bot, "user_id"), string(bot, "app_id")]
    return tuple(dict.fromkeys(filter(None, ids)))


def _is_from_bot(raw: Raw, names: Names) -> bool:
    user = string(raw, "user")
    if needs_author_lookup(raw):
        return user not in names.people
    # Only Slack's own clients, which people type in, give a message a `client_msg_id`.
    return user in ("", SLACKBOT) or bool(raw.get("bot_id") and not raw.get("client_msg_id"))


def _question(raw: Raw, place: Place) -> Message:
    """The post that stands for a `/crew` command holds all that is needed to hear it again."""
    asked = metadata(raw, QUESTION)
    return Message(
        id=raw["ts"],
        place=place,
        author=asked["author"],
        text=unescape(string(raw, "text").partition(ASKED)[2]),
        sent_at=float(raw["ts"]),
        author_name=string(asked, "name"),
        mentions_bot=True,
    )
