"""What a search costs as the index grows tenfold.

The chat is made up: a year of 200 channels and 500 people, with 14 words a message from a vocabulary of 50,000.
Channels, people and words follow Zipf's law, and a third of the messages are replies. A query has 1 to 6 words
of a stored message, other than the 50 commonest, which stand for stop words.
"""

import json
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import accumulate, islice, product
from statistics import median, quantiles

from bot.database.interface import Database, marks
from bot.database.migrations import chat_index
from bot.index import rows
from bot.index.scope import DAY, IndexScope
from bot.index.store import ChatIndex
from bot.index.terms import label, terms_of
from bot.platforms.history import ChatMessage
from bot.store.chat_keys import first_id_at

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
WORDS = random.Random(0).sample(["".join(each) for each in product(SYLLABLES, repeat=3)], 50_000)
STOP_WORDS = set(WORDS[:50])
CHANNELS = [f"C{number}" for number in range(200)]
PEOPLE = [f"U{number}" for number in range(500)]
QUERIES = 100
BATCH = 2_000


@dataclass(frozen=True)
class Timing:
    case: str
    median: float
    p95: float
    found: float
    """The share of queries of four or more words whose message is in the first 10."""


def zipf(rng: random.Random, values: Sequence[str]) -> Iterator[str]:
    weights = list(accumulate(1 / rank for rank in range(1, len(values) + 1)))
    while True:
        yield from rng.choices(values, cum_weights=weights, k=10_000)


class MadeUpChat:
    """Writes rows straight into the table, as `ChatIndex.put` would, but many times faster."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._rng = random.Random(size)
        self.sample: list[ChatMessage] = []

    def _rows(self) -> Iterator[tuple[object, ...]]:
        rng, start = self._rng, time.time() - 360 * DAY
        words, channels, people = zipf(rng, WORDS), zipf(rng, CHANNELS), zipf(rng, PEOPLE)
        terms = {word: " ".join(terms_of(word)) for word in WORDS}
        terms |= {person: " ".join(rows.author_labels(person)) for person in PEOPLE}
        terms |= {channel: label("channel", f"slack:{channel}") for channel in CHANNELS}
        link = "https://example-team.slack.com/archives/C0000000000/p1700000000000000"
        blank = ChatMessage("slack", "T1", "", "", "", "", "", "", 0, link)
        fields, roots = asdict(blank), {}
        for number in range(self._size):
            id, channel, person, said = str(number), next(channels), next(people), list(islice(words, 14))
            if channel not in roots or rng.random() > 1 / 3:
                roots[channel] = id
            at, key = start + number * 360 * DAY / self._size, f"slack:{channel}"
            own = {"channel": channel, "id": id, "thread": roots[channel], "sent_at": at}
            own |= {"author": person, "author_name": person, "text": " ".join(said)}
            if number % max(self._size // QUERIES, 1) == 0:
                self.sample.append(replace(blank, **own))
            stored = " ".join([terms[each] for each in (channel, person, *said)])
            yield (
                first_id_at(at),
                key,
                id,
                roots[channel],
                f"slack:{person}",
                0,
                stored,
                json.dumps(fields | own),
            )

    async def load(self, database: Database) -> None:
        indexes = [
            sql
            for sql in chat_index.statements(database.dialect)
            if " ON crew_chat " in sql and "INDEX" in sql
        ]
        await database.run(*((f"DROP INDEX {sql.partition(' ON ')[0].split()[-1]}",) for sql in indexes))
        remaining = self._rows()
        while batch := list(islice(remaining, BATCH)):
            tuples = ", ".join([f"({marks(batch[0])})"] * len(batch))
            values = [value for row in batch for value in row]
            await database.rows(f"INSERT INTO crew_chat ({rows.COLUMNS}) VALUES {tuples}", *values)
        await database.run(*((sql,) for sql in indexes))
        if database.dialect == "postgres":
            # Autovacuum would have done this while so many rows came in.
            await database.rows("VACUUM ANALYZE crew_chat")


async def measure(database: Database, size: int) -> list[Timing]:
    chat = MadeUpChat(size)
    await chat.load(database)
    index, rng, timings = ChatIndex(database, IndexScope()), random.Random(1), []
    for case in ("every channel", "20 channels", "one channel", "one author"):
        seconds, found = [], []
        for message in chat.sample:
            telling = sorted(set(message.text.split()) - STOP_WORDS)
            words = rng.sample(telling, min(rng.randint(1, 6), len(telling)))
            others = {"20 channels": rng.sample(CHANNELS, 19), "one channel": []}.get(case, CHANNELS)
            authors = [message.author] if case == "one author" else []
            started = time.perf_counter()
            hits = await index.search(" ".join(words), "slack", {message.channel, *others}, authors=authors)
            seconds.append(time.perf_counter() - started)
            if len(words) >= 4:
                found.append(message in [hit.message for hit in hits[:10]])
        timings.append(Timing(case, median(seconds), quantiles(seconds, n=20)[-1], sum(found) / len(found)))
    return timings
