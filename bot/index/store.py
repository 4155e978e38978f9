"""The chat index as the rest of the bot uses it. It holds no rule on who may read what: callers name channels."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from bot.database.interface import Queries, Statement, marks
from bot.index import rows
from bot.index.coverage import Coverage, read_coverage
from bot.index.embedding import Embedding
from bot.index.scope import IndexScope
from bot.index.search import Hit, Search
from bot.platforms.history import ChatMessage
from bot.store import chat_erasing
from bot.store.chat_keys import LAST_SECOND, channel_key, first_id_at

WRITE_BATCH = 25
"""Messages in one transaction. On SQLite all else waits for it."""
WRITE_BATCH_CHARACTERS = 10_000
READ_BATCH = 100


class ChatIndex:
    def __init__(self, database: Queries, scope: IndexScope) -> None:
        self._database = database
        self.scope = scope
        self.embedding = Embedding(scope.model) if scope.model else None

    async def search(
        self,
        query: str,
        platform: str,
        channels: Collection[str],
        *,
        authors: Collection[str] = (),
        after: float | None = None,
        before: float | None = None,
        limit: int = 60,
    ) -> list[Hit]:
        """Return the best messages in these channels, best first.

        Each of `authors` is an id, or one or more words of a name. A query with no words gives the newest.
        """
        if not channels or not self.scope.enabled:
            return []
        allowed = rows.Filter(
            [channel_key(platform, channel) for channel in channels],
            *self._ids_between(after, before),
            [labels for author in authors if (labels := rows.author_labels(author))],
        )
        return await Search(self._database, allowed, self.embedding).run(query, limit)

    async def messages(
        self,
        platform: str,
        channel: str,
        *,
        after: float | None = None,
        before: float | None = None,
        limit: int = 500,
        top_level_only: bool = False,
    ) -> list[ChatMessage]:
        """Return what was said in a channel over a period, newest first."""
        top_level = "AND thread = message_id" if top_level_only else ""
        found = await self._database.rows(
            f"SELECT message FROM crew_chat WHERE channel = ? AND id >= ? AND id < ? {top_level} "
            "ORDER BY id DESC LIMIT ?",
            channel_key(platform, channel),
            *self._ids_between(after, before),
            limit,
        )
        return [rows.message_of(row) for row in found]

    async def thread(self, platform: str, channel: str, thread: str, limit: int = 500) -> list[ChatMessage]:
        """Return a thread's latest messages, oldest first."""
        found = await self._database.rows(
            "SELECT message FROM crew_chat WHERE channel = ? AND thread = ? AND id >= ? ORDER BY id DESC LIMIT ?",
            channel_key(platform, channel),
            thread,
            first_id_at(self.scope.horizon),
            limit,
        )
        return [rows.message_of(row) for row in reversed(found)]

    async def coverage(self, platform: str, channels: Collection[str]) -> dict[str, Coverage]:
        """Say how far the index reaches in each of these channels."""
        keys = {channel: channel_key(platform, channel) for channel in channels}
        only = next(iter(keys.values())) if len(keys) == 1 else ""
        known = {each.channel: each for each in await read_coverage(self._database, self.scope.horizon, only)}
        return {channel: known.get(key) or Coverage(key) for channel, key in keys.items()}

    async def put(
        self, messages: Iterable[ChatMessage], *, overwrite: bool = True, only_if: Sequence[Statement] = ()
    ) -> None:
        """Store new or edited messages of channels that the scope covers. Erased ones stay out.

        Without `overwrite`, a stored message gives way only to a later edit.
        """
        horizon = self.scope.horizon
        wanted = [each for each in messages if self.scope.enabled and each.sent_at >= horizon]
        # SQLite's full-text index takes rows fastest in the order of their ids.
        for batch in _batches(sorted(wanted, key=lambda each: each.sent_at)):
            channels = {(channel_key(each.platform, each.channel), each.platform) for each in batch}
            register = (
                "INSERT INTO crew_chat_channels (channel, platform) VALUES (?, ?) ON CONFLICT DO NOTHING"
            )
            await chat_erasing.write(
                self._database,
                *only_if,
                *((register, *channel) for channel in channels),
                *(rows.save(message, overwrite=overwrite) for message in batch),
            )

    async def remove(self, platform: str, channel: str, ids: Sequence[str]) -> None:
        """Take out deleted messages, for good."""
        await chat_erasing.erase_messages(self._database, channel_key(platform, channel), ids)

    async def without_erased(self, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        """Leave out of messages from the platform those that `forget` or a deletion has erased."""
        kept = []
        for start in range(0, len(messages), READ_BATCH):
            batch = [(each, rows.tombstones_of(each)) for each in messages[start : start + READ_BATCH]]
            keys = list({key for _, tombstones in batch for key in tombstones})
            found = await self._database.rows(
                f"SELECT * FROM crew_chat_erased WHERE key IN ({marks(keys)})", *keys
            )
            until = {row["key"]: row["until"] for row in found}
            kept += [each for each, keys in batch if all(until.get(key, -1) < each.sent_at for key in keys)]
        return kept

    def _ids_between(self, after: float | None, before: float | None) -> tuple[int, int]:
        start = max(after or 0, self.scope.horizon)
        return first_id_at(start), first_id_at(LAST_SECOND if before is None else before)


def _batches(messages: Iterable[ChatMessage]) -> Iterator[list[ChatMessage]]:
    batch: list[ChatMessage] = []
    for message in messages:
        batch.append(message)
        if len(batch) == WRITE_BATCH or sum(len(each.text) for each in batch) >= WRITE_BATCH_CHARACTERS:
            yield batch
            batch = []
    if batch:
        yield batch
