"""People's votes on answers, and the posts that each answer was made of."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from bot.database.interface import Queries, Statement
from bot.platforms.interface import Place, Reaction
from bot.store.messages import message_key
from bot.store.threads import Thread
from bot.store.turns import Ending, TurnRecord

GOOD, BAD = "👍", "👎"
_VOTES = "crew_votes v JOIN crew_answer_posts p ON p.key = v.post JOIN crew_turns t ON t.key = p.turn"


def note_post(thread: Thread, turn: TurnRecord, post: str) -> list[Statement]:
    """Remember a post if it is part of an answer."""
    if turn.ending is not Ending.ANSWERED:
        return []
    key = message_key(thread.place.platform, thread.place.channel, post)
    return [
        ("INSERT INTO crew_answer_posts VALUES (?, ?, ?) ON CONFLICT DO NOTHING", key, thread.key, turn.key)
    ]


def _post_of(reaction: Reaction) -> str:
    return message_key(reaction.platform, reaction.channel, reaction.post)


async def add_vote(database: Queries, reaction: Reaction) -> Place | None:
    """Store a vote, and return the answer's place if it is known yet.

    A post is noted only after it appears, so while any is on its way a vote on an unknown post is kept too.
    """
    post = _post_of(reaction)
    _, threads = await database.run(
        (
            "INSERT INTO crew_votes SELECT ?, ?, ?, ?, ? "
            "WHERE EXISTS (SELECT 1 FROM crew_answer_posts WHERE key = ?) "
            "OR EXISTS (SELECT 1 FROM crew_outbox WHERE post IS NULL) ON CONFLICT DO NOTHING",
            *(post, reaction.person, reaction.emoji, int(reaction.emoji == GOOD), time.time(), post),
        ),
        (
            "SELECT * FROM crew_threads WHERE key IN (SELECT thread FROM crew_answer_posts WHERE key = ?)",
            post,
        ),
    )
    return Thread.from_row(threads[0]).place if threads else None


def remove_votes(reaction: Reaction) -> Statement:
    """An empty person or emoji stands for all, as when a moderator clears reactions."""
    sql = "DELETE FROM crew_votes WHERE post = ? AND ? IN (person, '') AND ? IN (emoji, '')"
    return sql, _post_of(reaction), reaction.person, reaction.emoji


def remove_stray_votes(before: float) -> Statement:
    """Remove the votes whose post did not turn out to be an answer."""
    known = "SELECT 1 FROM crew_answer_posts WHERE key = crew_votes.post"
    return f"DELETE FROM crew_votes WHERE at < ? AND NOT EXISTS ({known})", before


def erase_thread(thread: str) -> list[Statement]:
    return [
        ("DELETE FROM crew_votes WHERE post IN (SELECT key FROM crew_answer_posts WHERE thread = ?)", thread),
        ("DELETE FROM crew_answer_posts WHERE thread = ?", thread),
    ]


def erase_person(person: str) -> Statement:
    return "DELETE FROM crew_votes WHERE person = ?", person


@dataclass(frozen=True)
class Vote:
    person: str
    good: bool
    at: float


@dataclass(frozen=True)
class RatedAnswer:
    thread: str
    turn: str
    votes: Sequence[Vote]
    """One for each person, oldest first."""
    souls: Sequence[str]
    """Those that were given a task, or the lead if it answered alone."""


async def rated_answers(database: Queries, start: float, end: float) -> list[RatedAnswer]:
    """Return the answers that got votes in a period, the latest vote first.

    Of one person's votes on an answer's posts, the latest counts.
    """
    rated = f"SELECT p.turn FROM {_VOTES}"
    vote_rows, tasks, calls = await database.run(
        (f"SELECT p.thread, p.turn, v.person, v.good, v.at FROM {_VOTES} ORDER BY v.at DESC",),
        (f"SELECT turn, soul FROM crew_steps WHERE kind = 'task' AND turn IN ({rated}) ORDER BY number",),
        (f"SELECT turn, soul FROM crew_usage WHERE turn IN ({rated}) ORDER BY at",),
    )
    worked: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for row in tasks:
        worked[row["turn"]][row["soul"]] = None
    last_to_write = {row["turn"]: [row["soul"]] for row in calls}

    latest = {(row["turn"], row["person"]): row for row in reversed(vote_rows)}
    votes = defaultdict(list)
    for row in sorted(latest.values(), key=lambda row: row["at"], reverse=True):
        if start <= row["at"] < end:
            votes[row["thread"], row["turn"]].append(Vote(row["person"], bool(row["good"]), row["at"]))
    return [
        RatedAnswer(thread, turn, cast[::-1], list(worked[turn]) or last_to_write.get(turn, []))
        for (thread, turn), cast in votes.items()
    ]


@dataclass(frozen=True)
class Rate:
    soul: str
    good: int
    bad: int

    @property
    def share(self) -> float:
        return self.good / (self.good + self.bad)


def rates_by_soul(answers: Sequence[RatedAnswer]) -> list[Rate]:
    """Return the worst first."""
    counts: defaultdict[str, Counter[bool]] = defaultdict(Counter)
    for answer in answers:
        for soul in answer.souls:
            counts[soul].update(vote.good for vote in answer.votes)
    rates = [Rate(soul, count[True], count[False]) for soul, count in counts.items()]
    return sorted(rates, key=lambda rate: (rate.share, -rate.bad, rate.soul))
