"""Scores messages for a query. In chat the answer often lies beside the matching words, so neighbours count.

The weights were fitted on the odd questions of benchmarks/chat_search.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.index.query import Query
from bot.index.terms import terms_of
from bot.store.chat_keys import time_of

NEIGHBOURS = {-4: 0.2, -3: 0.2, -2: 0.4, -1: 0.5, 1: 0.4, 2: 0.3, 3: 0.2, 4: 0.2}
"""What a word is worth in the message that many places away, where its own words are worth 1."""
ANSWERS_QUESTION = 0.2
REPEATED_NEARBY = 0.3
PAUSE_SECONDS = 3600
"""Outside a thread, a silence this long ends a conversation."""

IN_NAMED_PERIOD = 0.3
MEANING = 0.7
MEANING_BESIDE = 0.35
NAMED_AUTHOR_FACTOR = 1.5
NAMED_PERIOD_FACTOR = 1.7
OPENER_FACTOR = 1.2
FIRST_PERSON_FACTOR = 1.2
QUESTION_FACTOR = 0.9
LONG_TERMS = 100
"""A message with more terms, such as a pasted log, matches more by chance."""
FIRST_PERSON = terms_of("I me my we our ich mein wir unser я мой мы наш 我 私")


@dataclass
class Candidate:
    id: int
    terms: frozenset[str]
    text: str
    neighbours: dict[int, int] = field(default_factory=dict)
    """The ids of the messages around it in a conversation, and how many places away each is."""
    opens: bool = False
    """It follows a silence, so it is likely to bring news."""


def link(strand: Sequence[Candidate], *, in_thread: bool) -> None:
    """Tell consecutive messages, oldest first, about each other."""
    start = 0
    for position, candidate in enumerate(strand):
        silence = time_of(candidate.id) - time_of(strand[max(position - 1, 0)].id)
        if silence > PAUSE_SECONDS and not in_thread:
            start, candidate.opens = position, True
        for earlier in range(max(start, position + min(NEIGHBOURS)), position):
            candidate.neighbours[strand[earlier].id] = earlier - position
            strand[earlier].neighbours[candidate.id] = position - earlier


def rarity(matches: float, total: float) -> float:
    """Return BM25's inverse document frequency."""
    return math.log(1 + (max(total - matches, 0) + 0.5) / (matches + 0.5))


def score(
    query: Query,
    rarities: Sequence[float],
    candidates: Mapping[int, Candidate],
    closeness: Mapping[int, float],
) -> dict[int, float]:
    """`rarities` has a value for each word, and `closeness` a cosine for each message whose meaning is known."""
    matched = {
        id: [number for number, word in enumerate(query.words) if not word.isdisjoint(candidate.terms)]
        for id, candidate in candidates.items()
    }
    by_words = {id: _word_score(each, rarities, matched, candidates) for id, each in candidates.items()}
    best_words = max(by_words.values(), default=0) or 1
    closest = max([*closeness.values(), 0]) or 1
    by_meaning = {id: max(closeness.get(id, 0) / closest, 0) ** 2 for id in candidates}
    scores = {}
    for id, candidate in candidates.items():
        beside = sum(by_meaning[other] for other, places in candidate.neighbours.items() if abs(places) == 1)
        value = by_words[id] / best_words + MEANING * (by_meaning[id] + MEANING_BESIDE * beside)
        if query.period and query.period[0] <= time_of(id) < query.period[1]:
            value = (value + IN_NAMED_PERIOD) * NAMED_PERIOD_FACTOR
        if value > 0:
            scores[id] = value * _prior(query, candidate)
    return scores


def _word_score(
    candidate: Candidate,
    rarities: Sequence[float],
    matched: Mapping[int, Sequence[int]],
    candidates: Mapping[int, Candidate],
) -> float:
    nearby: dict[int, list[float]] = defaultdict(list)
    for id, places in candidate.neighbours.items():
        weight = NEIGHBOURS[places]
        if places == -1 and "?" in candidates[id].text:
            weight += ANSWERS_QUESTION
        for word in matched[id]:
            nearby[word].append(weight)
    own = matched[candidate.id]
    total = sum(rarities[word] for word in own)
    for word, weights in nearby.items():
        total += rarities[word] * (REPEATED_NEARBY * sum(weights) + (0 if word in own else max(weights)))
    return total


def _prior(query: Query, candidate: Candidate) -> float:
    factor: float = min(LONG_TERMS / len(candidate.terms), 1) ** 0.3
    if not query.names.isdisjoint(candidate.terms):
        factor *= NAMED_AUTHOR_FACTOR
        if not FIRST_PERSON.isdisjoint(candidate.terms):
            factor *= FIRST_PERSON_FACTOR
    if candidate.opens:
        factor *= OPENER_FACTOR
    if candidate.text.rstrip().endswith("?"):
        factor *= QUESTION_FACTOR
    return factor
