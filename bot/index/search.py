"""A search in three bounded steps: list each word's newest messages, load the likeliest, and rank those.

No step reads more as the index grows. A common word's list is cut short, so older messages are also looked
for by combinations of such words, which are rarer.
"""

import asyncio
import heapq
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from bot.database.interface import Queries, Row, Statement
from bot.index import ranking
from bot.index.embedding import Embedding
from bot.index.full_text import FullText, terms_in
from bot.index.query import Query
from bot.index.ranking import Candidate
from bot.index.rows import Filter, message_of
from bot.platforms.history import ChatMessage
from bot.store.chat_keys import first_id_at, time_of

LIST_LENGTH = 200
COMBINED_WORDS = 3
COMBINED_LENGTH = 100
SEEDS = 50
"""This many messages are loaded with their neighbours."""
LOAD_BATCH = 150
MEANING_ROWS = 4_000
"""Meaning alone finds a message among this many of the newest. Older ones need a word in common, or nearby."""
MEANING_SEEDS = 25
LEAST_CLOSENESS = 0.25


@dataclass(frozen=True)
class Hit:
    message: ChatMessage
    score: float


class Search:
    def __init__(self, database: Queries, allowed: Filter, embedding: Embedding | None) -> None:
        self._database = database
        self._allowed = allowed
        self._sql = FullText(database.dialect, allowed)
        self._embedding = embedding

    async def run(self, text: str, limit: int) -> list[Hit]:
        query = Query.parse(text)
        if not query.words:
            newest = (
                [] if text.strip() else await self._database.rows(*self._sql.newest([], limit, "message"))
            )
            return [Hit(message_of(row), 0) for row in newest]

        vector = await self._embedding.of_query(text) if self._embedding else None
        rarities, likely = await self._find_by_words(query)
        seeds = _best(likely, SEEDS)
        if vector:
            recent = await self._database.rows(*self._sql.newest([], MEANING_ROWS, "id, vector"))
            close = await self._closeness(vector, recent)
            seeds += [id for id in _best(close, MEANING_SEEDS) if close[id] >= LEAST_CLOSENESS]

        rows, candidates = await self._load_with_neighbours(seeds)
        scores = ranking.score(query, rarities, candidates, await self._closeness(vector, rows.values()))
        wanted = {id: score for id, score in scores.items() if self._is_by_author(candidates[id])}
        return [Hit(message_of(rows[id]), wanted[id]) for id in _best(wanted, limit)]

    async def _find_by_words(self, query: Query) -> tuple[list[float], dict[int, float]]:
        """Return each word's rarity, and a first score for the messages that have some of the words."""
        [count], *found = await self._read(
            [self._sql.count(), *(self._sql.newest([word], LIST_LENGTH) for word in query.words)]
        )
        lists = [[row["id"] for row in rows] for rows in found]
        counts = _estimate_counts(lists)
        rarities = [ranking.rarity(each, max(count["count"], 2 * max(counts))) for each in counts]

        words_of: dict[int, set[int]] = defaultdict(set)
        for number, ids in enumerate(lists):
            for id in ids:
                words_of[id].add(number)
        cut_short = [number for number, ids in enumerate(lists) if len(ids) == LIST_LENGTH]
        further = self._further_lookups(query, sorted(cut_short, key=counts.__getitem__), counts)
        for (numbers, _), rows in zip(further, await self._read([each for _, each in further]), strict=True):
            for row in rows:
                words_of[row["id"]].update(numbers)

        likely = {id: sum(rarities[number] for number in numbers) for id, numbers in words_of.items()}
        for id in likely:
            if query.period and query.period[0] <= time_of(id) < query.period[1]:
                likely[id] *= ranking.NAMED_PERIOD_FACTOR
        return rarities, likely

    def _further_lookups(
        self, query: Query, common: Sequence[int], counts: Sequence[float]
    ) -> list[tuple[Sequence[int], Statement]]:
        """Plan lookups for what the cut lists of the `common` words, rarest first, may have missed."""
        if not common:
            return []
        rarest = min((number for number, count in enumerate(counts) if count), key=counts.__getitem__)
        few = sorted({rarest, *common[:COMBINED_WORDS]}, key=counts.__getitem__)[:COMBINED_WORDS]
        groups = {*combinations(few, 2), tuple(few), tuple(common)}
        lookups: list[tuple[Sequence[int], Statement]] = [
            (group, self._sql.newest([query.words[number] for number in group], COMBINED_LENGTH))
            for group in groups
            if len(group) > 1
        ]
        if query.period:
            start, end = map(first_id_at, query.period)
            then = replace(
                self._allowed,
                first_id=max(start, self._allowed.first_id),
                end_id=min(end, self._allowed.end_id),
            )
            sql = FullText(self._database.dialect, then)
            lookups += [([number], sql.newest([query.words[number]], COMBINED_LENGTH)) for number in few]
        return lookups

    async def _load_with_neighbours(
        self, seeds: Collection[int]
    ) -> tuple[dict[int, Row], dict[int, Candidate]]:
        rows = await self._load(seeds)
        top_level = [id for id, row in rows.items() if row["thread"] == row["message_id"]]
        threads = await self._strands(list(rows), in_thread=True)
        channels = await self._strands(top_level, in_thread=False)
        rows |= await self._load({id for strand in threads + channels for id in strand} - rows.keys())

        candidates = {
            id: Candidate(id, terms_in(row), json.loads(row["message"])["text"]) for id, row in rows.items()
        }
        for strands, in_thread in ((threads, True), (channels, False)):
            for strand in strands:
                ranking.link([candidates[id] for id in strand if id in candidates], in_thread=in_thread)
        return rows, candidates

    async def _strands(self, ids: Sequence[int], *, in_thread: bool) -> list[list[int]]:
        """Return each message's id among those of its neighbours, oldest first."""
        if not ids:
            return []
        rows = await self._database.rows(*self._sql.around(ids, max(ranking.NEIGHBOURS), in_thread=in_thread))
        return [sorted([*json.loads(row["earlier"]), row["id"], *json.loads(row["later"])]) for row in rows]

    async def _load(self, ids: Collection[int]) -> dict[int, Row]:
        ordered = sorted(set(ids))
        batches = [ordered[start : start + LOAD_BATCH] for start in range(0, len(ordered), LOAD_BATCH)]
        found = await self._read([self._sql.by_id(batch) for batch in batches])
        return {row["id"]: row for rows in found for row in rows}

    async def _read(self, statements: Sequence[Statement]) -> list[list[Row]]:
        """Postgres works on two connections. SQLite has one thread, so other work comes between the lookups."""
        if self._database.dialect == "postgres":
            middle = len(statements) // 2
            first, second = await asyncio.gather(
                self._database.run(*statements[:middle]), self._database.run(*statements[middle:])
            )
            return first + second
        return [await self._database.rows(*statement) for statement in statements]

    async def _closeness(self, vector: bytes | None, rows: Iterable[Row]) -> dict[int, float]:
        if not vector or not self._embedding:
            return {}
        return await self._embedding.closeness(vector, {row["id"]: row["vector"] for row in rows})

    def _is_by_author(self, candidate: Candidate) -> bool:
        """Neighbours by other authors help to rank, but are not given."""
        authors = self._allowed.authors
        return not authors or any(candidate.terms.issuperset(labels) for labels in authors)


def _best(scores: Mapping[int, float], count: int) -> list[int]:
    """Among equals the newest wins."""
    return heapq.nlargest(count, scores, key=lambda id: (scores[id], id))


def _estimate_counts(lists: Sequence[Sequence[int]]) -> list[float]:
    """Guess how many messages have each word. One whose list was cut is taken to go on at the same rate."""
    ids = [id for ids in lists if ids for id in (ids[0], ids[-1])]
    return [
        len(each) * (max(ids) - min(ids)) / (max(ids) - each[-1]) if len(each) == LIST_LENGTH else len(each)
        for each in lists
    ]
