"""The periods of each channel that are still to be read. Workers share them, and one that dies loses no progress."""

import time
from dataclasses import dataclass
from uuid import uuid4

from bot.database.interface import Queries, Statement, expect
from bot.platforms.history import Channel, Page
from bot.store.chat_erasing import delete_where, write
from bot.store.chat_keys import channel_key

CLAIM_SECONDS = 20
CLOCK_SKEW_SECONDS = 60


@dataclass(frozen=True)
class Gap:
    key: str
    channel: str
    since: float
    until: float
    cursor: str

    @property
    def unchanged(self) -> Statement:
        """A statement that fails its transaction if the gap was dropped, widened or advanced meanwhile."""
        same = "SELECT 1 FROM crew_chat_gaps WHERE key = ? AND since = ? AND until = ? AND cursor = ?"
        return expect(same, self.key, self.since, self.until, self.cursor)


class Gaps:
    def __init__(self, database: Queries, platform: str) -> None:
        self._database = database
        self._platform = platform

    async def known_channels(self) -> dict[str, tuple[str, float | None]]:
        """Return by id each channel's name, and how far back its gaps have been planned."""
        rows = await self._database.rows(
            "SELECT * FROM crew_chat_channels WHERE platform = ?", self._platform
        )
        return {row["channel"].partition(":")[2]: (row["name"], row["since"]) for row in rows}

    async def add_channel(self, channel: Channel, horizon: float) -> None:
        """Plan to read a channel back to the horizon, as far as that is not planned yet."""
        key, now = channel_key(self._platform, channel.id), time.time() + CLOCK_SKEW_SECONDS
        unplanned = "channel = ? AND (since IS NULL OR since > ?)"
        await write(
            self._database,
            (
                "INSERT INTO crew_chat_channels (channel, platform, name) VALUES (?, ?, ?) "
                "ON CONFLICT (channel) DO UPDATE SET name = excluded.name",
                *(key, self._platform, channel.name),
            ),
            (
                "INSERT INTO crew_chat_gaps (key, channel, since, until, reached) "
                f"SELECT ?, channel, ?, coalesce(since, ?), coalesce(since, ?) "
                f"FROM crew_chat_channels WHERE {unplanned}",
                *(uuid4().hex, horizon, now, now, key, horizon + CLOCK_SKEW_SECONDS),
            ),
            (
                f"UPDATE crew_chat_channels SET since = ? WHERE {unplanned}",
                horizon,
                key,
                horizon + CLOCK_SKEW_SECONDS,
            ),
        )

    async def drop_channel(self, id: str) -> None:
        """Its row goes last, so that an interrupted removal is done again."""
        key = channel_key(self._platform, id)
        await write(
            self._database,
            ("DELETE FROM crew_chat_gaps WHERE channel = ?", key),
            ("UPDATE crew_chat_channels SET since = NULL WHERE channel = ?", key),
        )
        await delete_where(self._database, "channel = ?", key)
        await write(
            self._database,
            (
                "DELETE FROM crew_chat_channels WHERE channel = ? AND since IS NULL "
                "AND NOT EXISTS (SELECT 1 FROM crew_chat WHERE channel = ?)",
                *(key, key),
            ),
        )

    async def add_outage(self, since: float) -> None:
        """Plan to read every channel from then on. A gap that is not yet begun is widened, so few pile up."""
        now = time.time() + CLOCK_SKEW_SECONDS
        planned = "FROM crew_chat_channels WHERE platform = ? AND since IS NOT NULL"
        await write(
            self._database,
            (
                "UPDATE crew_chat_gaps SET since = CASE WHEN since < ? THEN since ELSE ? END, until = ?, "
                f"reached = ? WHERE cursor = '' AND channel IN (SELECT channel {planned})",
                *(since, since, now, now, self._platform),
            ),
            (
                "INSERT INTO crew_chat_gaps (key, channel, since, until, reached) "
                "SELECT ? || channel, channel, ?, ?, ? "
                f"{planned} AND channel NOT IN (SELECT channel FROM crew_chat_gaps WHERE cursor = '')",
                *(uuid4().hex, since, now, now, self._platform),
            ),
        )

    async def claim_newest(self) -> Gap | None:
        """Take the gap that has got least far back. No other worker takes it for a while."""
        now = time.time()
        newest = (
            "SELECT g.key FROM crew_chat_gaps g JOIN crew_chat_channels c ON c.channel = g.channel "
            "WHERE c.platform = ? AND g.not_before <= ? ORDER BY g.reached DESC LIMIT 1"
        )
        rows = await self._database.rows(
            f"UPDATE crew_chat_gaps SET not_before = ? WHERE key = ({newest}) AND not_before <= ? "
            "RETURNING key, channel, since, until, cursor",
            *(now + CLAIM_SECONDS, self._platform, now, now),
        )
        return Gap(**rows[0]) if rows else None

    async def advance(self, gap: Gap, page: Page) -> None:
        if page.cursor is None:
            change: Statement = ("DELETE FROM crew_chat_gaps WHERE key = ?", gap.key)
        else:
            moved = "UPDATE crew_chat_gaps SET cursor = ?, reached = ?, not_before = 0, problem = '' WHERE key = ?"
            change = (moved, page.cursor, page.reached, gap.key)
        await write(self._database, gap.unchanged, change)

    async def postpone(self, gap: Gap, seconds: float, problem: str = "") -> None:
        """After a `problem` the gap begins again, since its cursor may be the cause."""
        restart = ", cursor = ''" if problem else ""
        await self._database.rows(
            f"UPDATE crew_chat_gaps SET not_before = ?, problem = ?{restart} WHERE key = ?",
            *(time.time() + seconds, problem, gap.key),
        )

    async def retry_problems(self) -> None:
        await self._database.rows("UPDATE crew_chat_gaps SET not_before = 0 WHERE problem != ''")

    async def heard_until(self) -> float | None:
        sql = "SELECT heard_until FROM crew_chat_platforms WHERE platform = ?"
        return next((row["heard_until"] for row in await self._database.rows(sql, self._platform)), None)

    async def mark_heard(self, until: float) -> None:
        await self._database.rows(
            "INSERT INTO crew_chat_platforms (platform, heard_until) VALUES (?, ?) "
            "ON CONFLICT (platform) DO UPDATE SET heard_until = excluded.heard_until",
            *(self._platform, until),
        )
