"""What `doctor` and `threadcrew index` say of the index."""

from dataclasses import dataclass
from datetime import UTC, datetime

from agents.seam import Check
from bot.database.interface import Queries
from bot.index.coverage import Coverage, read_coverage
from bot.index.embedding import Embedding, extra_is_installed
from bot.index.scope import IndexScope

OFF = "off (THREADCREW_INDEX)"
EMPTY = "empty. `threadcrew run` fills it from the channels that the bot is in"
NO_EXTRA = (
    "THREADCREW_INDEX_MODEL needs an extra. Install `threadcrew[meaning]` as docs/deployment.md#extras says."
)


@dataclass(frozen=True)
class ChannelStatus:
    coverage: Coverage
    messages: int

    @property
    def reach(self) -> str:
        return _day(self.coverage.since) if self.coverage.since is not None else "-"

    @property
    def state(self) -> str:
        if self.coverage.problem:
            return f"cannot be read: {self.coverage.problem}"
        return "complete" if self.coverage.complete else "backfilling"


async def read_status(database: Queries, scope: IndexScope) -> list[ChannelStatus]:
    rows = await database.rows("SELECT channel, count(*) AS count FROM crew_chat GROUP BY channel")
    counts = {row["channel"]: row["count"] for row in rows}
    return [
        ChannelStatus(each, counts.get(each.channel, 0))
        for each in await read_coverage(database, scope.horizon)
    ]


def summarise(channels: list[ChannelStatus], scope: IndexScope) -> str:
    if not scope.enabled or not channels:
        return EMPTY if scope.enabled else OFF
    messages = sum(each.messages for each in channels)
    size = f"{_counted(messages, 'message')} in {_counted(len(channels), 'channel')}"
    behind = [each.coverage for each in channels if not each.coverage.complete]
    if not behind:
        return f"{size}, complete back to {_day(scope.horizon)}"
    reach = max(each.since or datetime.now(UTC).timestamp() for each in behind)
    return (
        f"{size}, back to {_day(reach)} so far; {len(behind)} still to be read back to {_day(scope.horizon)}"
    )


async def check_index(database: Queries, scope: IndexScope) -> list[Check]:
    channels = await read_status(database, scope)
    checks = [Check("index", True, summarise(channels, scope))]
    if unread := [each for each in channels if each.coverage.problem]:
        first = f"#{unread[0].coverage.name} {unread[0].state}"
        checks.append(Check("index", True, f"{first}. `threadcrew index` lists all channels", warning=True))
    return checks


async def check_model(model: str) -> list[Check]:
    if not extra_is_installed():
        return [Check("search by meaning", False, NO_EXTRA)]
    await Embedding(model).load()
    return [Check("search by meaning", True, model)]


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def _day(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d}"
