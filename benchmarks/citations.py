"""How well the evidence check tells true cited claims from altered ones, and how fast.

    python benchmarks/citations.py CLAIMS.jsonl

Each line of the file has `claim`, `page` (the text that it cites) and `altered` (the claim, made false).
"""

import argparse
import asyncio
import json
import random
import re
import time

from agents import evidence
from agents.evidence.urls import url_key
from agents.seam import Source
from agents.standalone import standalone_turn

URL = "https://example.org/page"
SEEDS = 10


async def faults(claim: str, page: str) -> list[str]:
    turn = standalone_turn("benchmark")
    await turn.ledger.add(Source(url_key(URL), URL, "", page, 0))
    return await evidence.find_problems(f"{claim} [1]({URL})", turn, None)


def altered(claim: str, seed: int) -> str:
    """The claim with one digit changed."""
    chance = random.Random(f"{seed} {claim}")
    at = chance.choice([match.start() for match in re.finditer(r"\d", claim)])
    return claim[:at] + chance.choice("0123456789".replace(claim[at], "")) + claim[at + 1 :]


async def measure(name: str, cases: list[dict[str, str]], verbose: bool) -> None:
    began, cpu_began = time.perf_counter(), time.process_time()
    true = [await faults(case["claim"], case["page"]) for case in cases]
    false = [await faults(case["altered"], case["page"]) for case in cases]
    ms = (time.perf_counter() - began) * 1000 / (2 * len(cases))
    cpu = (time.process_time() - cpu_began) * 1000 / (2 * len(cases))
    # A claim that is flagged as it stands would count as caught whatever was changed.
    passed = [case for case, found in zip(cases, true, strict=True) if not found]
    fresh = [
        await faults(altered(case["claim"], seed), case["page"]) for case in passed for seed in range(SEEDS)
    ]
    print(
        f"{name}: {sum(map(bool, true))} false alarms and {sum(map(bool, false))} caught of {len(cases)}, "
        f"{sum(map(bool, fresh))} of {len(fresh)} fresh alterations caught, "
        f"{ms:.1f} ms a claim ({cpu:.1f} of CPU)"
    )
    if verbose:
        for case, alarms, caught in zip(cases, true, false, strict=True):
            print(*(f"  false alarm: {alarm}\n" for alarm in alarms), end="")
            print(*[f"  missed: {case['altered']}\n"] * (not caught), end="")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("claims", type=argparse.FileType(encoding="utf-8-sig"))
    parser.add_argument("--verbose", action="store_true", help="show the mistakes on the tuning half")
    arguments = parser.parse_args()
    cases = [json.loads(line) for line in arguments.claims if line.strip()]
    await measure("tuning half (lines 1, 3, ...)", cases[::2], arguments.verbose)
    await measure("other half (lines 2, 4, ...)", cases[1::2], verbose=False)
    await measure("all", cases, verbose=False)


if __name__ == "__main__":
    asyncio.run(main())
