"""A search of the index."""

import math
from collections import Counter
from dataclasses import dataclass

from bot.database.interface import Queries
from bot.index.full_text import FullText
from bot.index.query import Query
from bot.index.rows import Filter, message_of
from bot.platforms.history import ChatMessage

POSTINGS = 300


@dataclass(frozen=True)
class Hit:
    message: ChatMessage
    score: float


class Search:
    def __init__(self, database: Queries, allowed: Filter) -> None:
        self._database = database
        self._sql = FullText(database.dialect, allowed)

    async def run(self, text: str, limit: int) -> list[Hit]:
        scores: dict[int, float] = Counter()  # type: ignore[assignment]
        for words in [[word] for word in Query.parse(text).words] or [[]]:
            found = await self._database.rows(*self._sql.newest(words, POSTINGS))
            for row in found:
                scores[row["id"]] += math.log(1 + 10 * POSTINGS / len(found))
        best = sorted(scores, key=lambda id: (scores[id], id), reverse=True)[:limit]
        rows = {row["id"]: row for row in await self._database.rows(*self._sql.by_id(best))} if best else {}
        return [Hit(message_of(rows[id]), scores[id]) for id in best if id in rows]
