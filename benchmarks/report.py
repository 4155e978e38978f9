"""How long a report's six branches take to collect, against the slowest: `python -m benchmarks.report`.

The model and the search are the tests' loopback fakes, in this process. Only a search takes time. Checkpoints are
in memory.
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from tests.fakes.model import FakeModel
from tests.fakes.tavily import FakeTavily
from tests.patterns.room import Room
from tests.patterns.scripts import STAGES, plan, search

SECONDS = {"Norway": 1.0, "France": 1.4, "Italy": 1.8, "Spain": 2.2, "Poland": 2.6, "Sweden": 3.0}
ROUNDS = 5


async def slow_search(query: str) -> Any:
    await asyncio.sleep(SECONDS[query])
    return search(query)


async def collection(places: list[str]) -> float:
    """From the planner's reply to the analyst's request."""
    marks = []

    def marking(reply: Any) -> Any:
        def script(_request: Any) -> Any:
            marks.append(time.perf_counter())
            return reply

        return script

    with tempfile.TemporaryDirectory() as folder:
        async with (
            FakeModel() as model,
            FakeTavily(slow_search) as tavily,
            Room(Path(folder), model, tavily) as room,
        ):
            await room.open(
                **STAGES | {"report_planner": marking(plan(*places)), "report_analyst": marking("Fine.")}
            )
            await room.say("How do heat pumps sell?", to="report")
            assert sorted(tavily.queries) == sorted(places)
    return marks[1] - marks[0]


async def main() -> None:
    slowest = max(SECONDS, key=SECONDS.__getitem__)
    alone = statistics.median([await collection([slowest]) for _ in range(ROUNDS)])
    together = statistics.median([await collection([*SECONDS]) for _ in range(ROUNDS)])
    print(
        f"Searches of {min(SECONDS.values())} to {SECONDS[slowest]} s, {sum(SECONDS.values()):.0f} s in all."
    )
    print(f"Median of {ROUNDS}: the slowest branch alone {alone:.2f} s, all six {together:.2f} s")
    print(f"Ratio: {together / alone:.2f}")


if __name__ == "__main__":
    asyncio.run(main())
