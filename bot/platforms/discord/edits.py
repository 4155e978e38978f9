"""Which of the gateway's updates are edits. It also sends one for a link's preview, a pin or a new thread."""

import time
from collections import OrderedDict

import discord

from bot.platforms.discord.content import markup_of

RECENT_SECONDS = 600
REMEMBERED = 1000


class Edits:
    def __init__(self) -> None:
        self._times: OrderedDict[int, float] = OrderedDict()

    def is_edit(self, new: discord.Message, old: discord.Message | None) -> bool:
        if not old:
            return self._is_newly_edited(new)
        if [file.id for file in new.attachments] != [file.id for file in old.attachments]:
            return True
        # A bot's deferred response gets its words with no time of edit.
        rewritten = new.edited_at != old.edited_at or old.flags.loading
        return rewritten and markup_of(new) != markup_of(old)

    def _is_newly_edited(self, raw: discord.Message) -> bool:
        """Of a message that is not in discord.py's cache, only the time of its last edit is known."""
        edited_at = raw.edited_at.timestamp() if raw.edited_at else 0.0
        if time.time() - edited_at > RECENT_SECONDS or self._times.get(raw.id) == edited_at:
            return False
        self._times[raw.id] = edited_at
        if len(self._times) > REMEMBERED:
            self._times.popitem(last=False)
        return True
