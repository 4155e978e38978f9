"""How many turns a process runs at once, and how long a turn that met a crash or an outage stands back."""

import asyncio
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

MOST_STRIKES = 6
"""A turn with this many is taken for the cause of the crashes, and set aside."""
LONGEST_CRASH_DELAY = 8.0
SHORTEST_OUTAGE_DELAY = 4.0
LONGEST_OUTAGE_DELAY = 30.0


class Slots:
    """One person gets at most half of the slots, so a flood leaves room."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.used = Counter[str]()
        self.freed = asyncio.Event()
        """Set when a slot that someone may be waiting for becomes free."""

    def has_room(self, person: str, promised: Counter[str] | None = None) -> bool:
        used = self.used + promised if promised else self.used
        return used.total() < self.most and used[person] < self.most // 2

    @contextmanager
    def hold(self, person: str) -> Iterator[None]:
        self.used[person] += 1
        try:
            yield
        finally:
            if not self.has_room(person):
                self.freed.set()
            self.used -= Counter([person])


def crash_delay(crashes: int, strikes: int) -> float:
    """The delay is random, so that turns which crashed together go on apart and the guilty one crashes alone.

    A turn that the next crash could set aside waits for the longest time, in which another crash would clear it.
    """
    if crashes < 2:
        return 0
    if strikes >= MOST_STRIKES - 2:
        return LONGEST_CRASH_DELAY * random.uniform(1, 1.25)
    return random.uniform(0, min(2.0 ** (crashes - 2), LONGEST_CRASH_DELAY))


def outage_delay(seconds_so_far: float, retry_after: float | None) -> float:
    delay = min(max(seconds_so_far / 5, SHORTEST_OUTAGE_DELAY), LONGEST_OUTAGE_DELAY)
    return max(delay * random.uniform(0.5, 1), retry_after or 0)
