"""Reads history into the index, newest first, within a share of the platform's rate limit."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress

from bot.database.interface import Conflict, Queries
from bot.index.gaps import CLAIM_SECONDS, Gap, Gaps
from bot.index.scope import DAY
from bot.index.store import WRITE_BATCH, ChatIndex
from bot.platforms.history import LOOKBACK_SECONDS, ChatHistory
from bot.platforms.interface import PermanentError, RateLimited, TransientError

log = logging.getLogger(__name__)

REQUESTS_A_MINUTE = {"slack": 12, "discord": 120}
"""Slack allows about 50 a minute for each of its two history methods, and Discord 50 a second."""
BURST = 12
IDLE_SECONDS = 5
FAULT_SECONDS = 5
PROBLEM_SECONDS = 900
GIVE_WAY_SECONDS = 5
"""How long one page waits for answers in all, so that a worker that is never idle still gets on."""
QUIET_SECONDS = 0.3
"""One answer is often followed by another, so the backfill waits for a lull this long."""
POLL_SECONDS = 0.02


class Pace:
    """Spaces out the requests of all workers together, by the generic cell rate algorithm."""

    def __init__(self, database: Queries, platform: str, requests_a_minute: float | None) -> None:
        self._database = database
        self._platform = platform
        self._interval = 60 / (requests_a_minute or REQUESTS_A_MINUTE.get(platform, BURST))

    async def _spend(self, start: float, seconds: float) -> float:
        [row] = await self._database.rows(
            "UPDATE crew_chat_platforms SET spent_until = ? + CASE WHEN spent_until > ? THEN spent_until ELSE ? END "
            "WHERE platform = ? RETURNING spent_until",
            *(seconds, start, start, self._platform),
        )
        return float(row["spent_until"])

    async def reserve(self) -> float:
        """Book a request, and return how many seconds to wait before it."""
        now = time.time()
        return max(await self._spend(now, self._interval) - BURST * self._interval - now, 0)

    async def back_off(self, seconds: float) -> None:
        await self._spend(time.time() + BURST * self._interval, seconds)


class Backfill:
    def __init__(
        self, index: ChatIndex, history: ChatHistory, gaps: Gaps, pace: Pace, answering: Callable[[], bool]
    ) -> None:
        self._index = index
        self._history = history
        self._gaps = gaps
        self._pace = pace
        self._answering = answering
        self._quiet_from = 0.0
        self.more_to_read = asyncio.Event()

    async def run(self) -> None:
        await self.more_to_read.wait()
        while True:
            self.more_to_read.clear()
            if not await self.step():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.more_to_read.wait(), IDLE_SECONDS)

    async def step(self) -> bool:
        """Read one page, and say whether there was one to read."""
        if not (gap := await self._gaps.claim_newest()):
            return False
        if seconds := await self._pace.reserve():
            await self._gaps.postpone(gap, seconds + CLAIM_SECONDS)
            await asyncio.sleep(seconds)
        try:
            await self._read_page(gap)
        except Conflict:
            await self._gaps.postpone(gap, 0)
        except RateLimited as fault:
            await self._pace.back_off(fault.retry_after or 0)
            await self._gaps.postpone(gap, 0)
        except TransientError as fault:
            await self._gaps.postpone(gap, fault.retry_after or FAULT_SECONDS)
        except PermanentError as error:
            log.warning("the history of %s cannot be indexed: %s", gap.channel, error)
            await self._gaps.postpone(gap, PROBLEM_SECONDS, str(error))
        except Exception as error:
            log.exception("a page of %s could not be indexed", gap.channel)
            await self._gaps.postpone(gap, PROBLEM_SECONDS, type(error).__name__)
        return True

    async def _read_page(self, gap: Gap) -> None:
        # Finding new replies to very old threads takes a walk through the whole channel.
        lookback = math.inf if gap.until - gap.since > DAY else LOOKBACK_SECONDS
        deadline = time.monotonic() + GIVE_WAY_SECONDS
        await self._give_way(deadline)
        page = await self._history.page(
            gap.channel.partition(":")[2], gap.cursor, since=gap.since, until=gap.until, lookback=lookback
        )
        for start in range(0, len(page.messages), WRITE_BATCH):
            await self._give_way(deadline)
            batch = page.messages[start : start + WRITE_BATCH]
            await self._index.put(batch, overwrite=False, only_if=[gap.unchanged])
        await self._gaps.advance(gap, page)

    async def _give_way(self, deadline: float) -> None:
        while (now := time.monotonic()) < deadline:
            if self._answering():
                self._quiet_from = now + QUIET_SECONDS
            elif now >= self._quiet_from:
                return
            await asyncio.sleep(POLL_SECONDS)
