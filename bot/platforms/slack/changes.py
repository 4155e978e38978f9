"""Slack's events as chat events. Each also drops whatever it makes stale."""

from bot.platforms.feed import Feed
from bot.platforms.history import ChannelChanged, MessageSaved, MessagesDeleted
from bot.platforms.slack.access import Access
from bot.platforms.slack.directory import Directory
from bot.platforms.slack.messages import Identity
from bot.platforms.slack.payloads import Raw, child, string, timestamp
from bot.platforms.slack.transcript import Transcript

CHANNEL_EVENTS = {
    f"{kind}_{change}"
    for kind in ("channel", "group")
    for change in ("archive", "unarchive", "deleted", "left", "rename", "name")
} | {
    "channel_convert_to_private",
    "channel_convert_to_public",
    "channel_shared",
    "channel_unshared",
}
"""Event types, and the subtypes of the notices that an app gets without subscribing to those."""
MEMBER_EVENTS = {
    "member_joined_channel",
    "member_left_channel",
    "channel_join",
    "channel_leave",
    "group_join",
    "group_leave",
}


class Changes:
    def __init__(self, me: Identity, directory: Directory, access: Access, feed: Feed) -> None:
        self._me = me
        self._directory = directory
        self._access = access
        self._feed = feed
        self._transcript = Transcript(me, directory)

    def notice(self, event: Raw) -> None:
        """Take no time, since the event has yet to be acknowledged."""
        kind = string(event, "subtype", "type")
        channel = string(event, "channel") or string(child(event, "channel"), "id")
        if kind == "user_change":
            self._directory.forget_person(string(child(event, "user"), "id"))
            self._access.forget_people()
        elif kind == "channel_id_changed":
            self._channel_changed(string(event, "old_channel_id"))
            self._channel_changed(string(event, "new_channel_id"))
        elif not channel.isidentifier() or channel.startswith("D"):
            return
        elif kind in CHANNEL_EVENTS:
            self._channel_changed(channel)
        elif kind in MEMBER_EVENTS:
            self._members_changed(channel, string(event, "user"))
        elif event.get("type") == "message" and event.get("channel_type") in ("channel", "group"):
            self._message(channel, event)

    def _channel_changed(self, channel: str) -> None:
        self._directory.forget_channel(channel)
        self._access.forget_channels()
        self._feed.publish(ChannelChanged("slack", channel))

    def _members_changed(self, channel: str, person: str) -> None:
        listed = self._access.last_listed.get(channel)
        if person == self._me.user or (listed and listed.private):
            self._channel_changed(channel)
        else:
            self._access.forget_people()

    def _message(self, channel: str, event: Raw) -> None:
        listed = self._access.last_listed.get(channel)
        if not listed:
            self._access.forget_channels()
        elif event["channel_type"] == "group" and not listed.private:
            self._channel_changed(channel)
        raw = child(event, "message") if event.get("subtype") == "message_changed" else event

        async def saved() -> list[MessageSaved]:
            return [*map(MessageSaved, await self._transcript.read(channel, [raw]))]

        if deleted := timestamp(event, "deleted_ts") or (
            raw.get("subtype") == "tombstone" and timestamp(raw)
        ):
            self._feed.publish(MessagesDeleted("slack", channel, (deleted,)))
        else:
            self._feed.publish_later(saved)
