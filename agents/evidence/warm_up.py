"""Loads what the check reads figures with: locale data, and the patterns that are built from it."""

import asyncio

from agents.evidence.check import find_problems
from agents.evidence.urls import url_key
from agents.seam import Source
from agents.standalone import standalone_turn

URL = "https://example.com/"
SAMPLE = "It has cost $12 for 3 hours since 5 March 2026"


def warm_up() -> None:
    """Check one sample answer. The first check takes most of a second, which no person should wait for."""
    turn = standalone_turn("warm-up")

    async def check() -> None:
        await turn.ledger.add(Source(url_key(URL), URL, "", SAMPLE, 0))
        await find_problems(f"{SAMPLE} [1]({URL}).", turn, None)

    asyncio.run(check())
