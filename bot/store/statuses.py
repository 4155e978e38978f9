"""The progress that turns have put on show. A row outlives a crash, so that someone takes the Stop button away."""

import time
from dataclasses import dataclass

from bot.database.interface import Queries
from bot.store import turns
from bot.store.claim import UNCLAIMED, ClaimLost
from bot.store.turns import UNFINISHED, TurnRecord

SWEPT_AT_ONCE = 20


@dataclass
class StatusRecord:
    database: Queries
    worker: str
    turn: str
    round: int
    since: float
    """From when a message may have been posted. 0 if the turn has only had a sign, while it was queued."""
    post: str | None = None

    async def _update(self, settings: str, *values: object) -> None:
        sql = (
            f"UPDATE crew_statuses SET {settings} WHERE turn = ? AND round = ? AND worker = ? RETURNING turn"
        )
        if not await self.database.rows(sql, *values, self.turn, self.round, self.worker):
            raise ClaimLost

    async def confirm(self) -> None:
        """Raise `ClaimLost` if another worker shows this status now."""
        sql = "SELECT 1 FROM crew_statuses WHERE turn = ? AND round = ? AND worker = ?"
        if not await self.database.rows(sql, self.turn, self.round, self.worker):
            raise ClaimLost

    async def set_post(self, post: str) -> None:
        self.post = post
        await self._update("post = ?", post)

    async def release(self) -> None:
        await self._update("worker = NULL")

    async def remove(self) -> None:
        sql = "DELETE FROM crew_statuses WHERE turn = ? AND round = ? AND worker = ?"
        await self.database.rows(sql, self.turn, self.round, self.worker)


async def add_queued(database: Queries, turn: TurnRecord) -> bool:
    """Record the sign of a queued turn, which no worker owns. False if the turn has a status already."""
    sql = "INSERT INTO crew_statuses VALUES (?, ?, NULL, 0, NULL) ON CONFLICT DO NOTHING RETURNING turn"
    return bool(await database.rows(sql, turn.key, turn.round))


async def claim(database: Queries, worker: str, turn: TurnRecord) -> tuple[StatusRecord, bool]:
    """Return the status of a turn that this worker has run, and whether it was on show before."""
    now = time.time()
    rows = await database.rows(
        "INSERT INTO crew_statuses SELECT ?, ?, id, ?, NULL FROM crew_workers WHERE id = ? AND state = 'alive' "
        "ON CONFLICT (turn, round) DO UPDATE SET worker = excluded.worker, "
        "since = CASE WHEN crew_statuses.since = 0 THEN excluded.since ELSE crew_statuses.since END "
        "RETURNING since, post",
        turn.key,
        turn.round,
        now,
        worker,
    )
    if not rows:
        raise ClaimLost
    record = StatusRecord(database, worker, turn.key, turn.round, rows[0]["since"], rows[0]["post"])
    return record, record.since != now


async def claim_abandoned(
    database: Queries, worker: str, platform: str
) -> list[tuple[StatusRecord, TurnRecord]]:
    """Claim the statuses that no worker shows and whose turn has spoken since."""
    ended = (
        "SELECT 1 FROM crew_turns t JOIN crew_threads ON crew_threads.key = t.thread WHERE t.key = s.turn "
        f"AND platform = ? AND (t.round > s.round OR state = 'waiting' OR NOT {UNFINISHED})"
    )
    found = await database.rows(
        f"SELECT * FROM crew_statuses s WHERE {UNCLAIMED} AND EXISTS ({ended}) LIMIT {SWEPT_AT_ONCE}",
        platform,
    )
    claimed = []
    for row in found:
        taking = (
            f"UPDATE crew_statuses SET worker = ? WHERE turn = ? AND round = ? AND {UNCLAIMED} RETURNING turn"
        )
        taken, turn_rows = await database.run(
            (taking, worker, row["turn"], row["round"]), turns.select("key = ?", row["turn"])
        )
        if taken and turn_rows:
            record = StatusRecord(database, worker, row["turn"], row["round"], row["since"], row["post"])
            claimed.append((record, TurnRecord.from_row(turn_rows[0])))
    return claimed
