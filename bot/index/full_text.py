"""The statements of a search. Each reads a bounded number of rows, and only rows that the filter allows."""

from collections.abc import Collection, Sequence

from bot.database.interface import Dialect, Row, Statement, marks
from bot.index.rows import Filter
from bot.index.terms import label

MOST_CHANNEL_LABELS = 16
"""Up to this many channels are also named in the full-text query, which then skips the others' messages."""
MOST_COUNTED = 10_000
COLUMNS = "id, thread, message_id, terms, message, vector"
ID_LIST = {"sqlite": "json_group_array(id)", "postgres": "coalesce(json_agg(id), '[]')::text"}
OPERATORS = {"sqlite": ('"', " AND ", " OR "), "postgres": ("'", " & ", " | ")}


class FullText:
    def __init__(self, dialect: Dialect, allowed: Filter) -> None:
        self._dialect = dialect
        self._allowed = allowed

    def newest(self, words: Sequence[Collection[str]], limit: int, columns: str = "id") -> Statement:
        """Select the newest messages that have a term of each of these words."""
        allowed = self._allowed
        values = (allowed.first_id, allowed.end_id, *allowed.channels)
        channels = f"channel IN ({marks(allowed.channels)})"
        if not words and not allowed.authors:
            where = f"WHERE id >= ? AND id < ? AND {channels}"
            if self._dialect == "sqlite" and len(allowed.channels) > MOST_CHANNEL_LABELS:
                where = f"INDEXED BY crew_chat_by_id {where}"
            return f"SELECT {columns} FROM crew_chat {where} ORDER BY id DESC LIMIT {limit}", *values
        if self._dialect == "postgres":
            sql = f"crew_chat WHERE terms @@ ?::tsquery AND id >= ? AND id < ? AND {channels} ORDER BY id"
        else:
            # The plus sign keeps SQLite from looking a match up once for each allowed channel.
            sql = (
                "(SELECT rowid AS found FROM crew_chat_terms WHERE crew_chat_terms MATCH ?) "
                "CROSS JOIN crew_chat INDEXED BY crew_chat_by_id ON id = found "
                f"WHERE found >= ? AND found < ? AND +{channels} ORDER BY found"
            )
        return f"SELECT {columns} FROM {sql} DESC LIMIT {limit}", self._expression(words), *values

    def count(self) -> Statement:
        allowed = self._allowed
        some = (
            f"SELECT 1 FROM crew_chat WHERE id >= ? AND id < ? AND channel IN ({marks(allowed.channels)}) "
            f"LIMIT {MOST_COUNTED}"
        )
        values = (allowed.first_id, allowed.end_id, *allowed.channels)
        return f"SELECT count(*) AS count FROM ({some}) AS counted", *values

    def by_id(self, ids: Sequence[int]) -> Statement:
        """Select rows whose ids came from another of these statements."""
        return f"SELECT {COLUMNS} FROM crew_chat WHERE id IN ({marks(ids)})", *ids

    def around(self, ids: Sequence[int], each_side: int, *, in_thread: bool) -> Statement:
        """Select, as JSON lists, the ids before and after each message, in its thread or at its channel's top."""
        strand = "thread = seed.thread" if in_thread else "thread = message_id"
        select = f"SELECT id FROM crew_chat WHERE channel = seed.channel AND {strand}"
        earlier = f"{select} AND id < seed.id AND id >= ? ORDER BY id DESC LIMIT {each_side}"
        later = f"{select} AND id > seed.id AND id < ? ORDER BY id LIMIT {each_side}"
        as_json = ID_LIST[self._dialect]
        return (
            f"SELECT id, (SELECT {as_json} FROM ({earlier}) AS a) AS earlier, "
            f"(SELECT {as_json} FROM ({later}) AS b) AS later FROM crew_chat seed WHERE id IN ({marks(ids)})",
            self._allowed.first_id,
            self._allowed.end_id,
            *ids,
        )

    def _expression(self, words: Sequence[Collection[str]]) -> str:
        quote, and_, or_ = OPERATORS[self._dialect]

        def join(operator: str, terms: Collection[str]) -> str:
            return f"({operator.join(quote + term + quote for term in sorted(terms))})"

        parts = [join(or_, word) for word in words]
        if self._allowed.authors:
            parts.append(f"({or_.join(join(and_, labels) for labels in self._allowed.authors)})")
        if len(self._allowed.channels) <= MOST_CHANNEL_LABELS:
            parts.append(join(or_, [label("channel", channel) for channel in self._allowed.channels]))
        return and_.join(parts)


def terms_in(row: Row) -> frozenset[str]:
    """Postgres gives each term in quotes."""
    return frozenset(row["terms"].replace("'", "").split())
