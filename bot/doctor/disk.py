"""Checks that the data folder can be written to, and has room."""

import asyncio
import tempfile
from pathlib import Path

from agents.seam import Check
from bot.database.disk import disk_fault, explained, folder_fault, free_bytes

LOW_BYTES = 200_000_000
TRIAL_BYTES = 4096


async def check_disk(home: Path) -> list[Check]:
    return [await asyncio.to_thread(_check, home)]


def _check(home: Path) -> Check:
    if fault := folder_fault(home):
        return Check("disk", False, explained(fault, home))
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=home, buffering=0) as trial:
            trial.write(bytes(TRIAL_BYTES))
    except OSError as error:
        if fault := disk_fault(error):
            return Check("disk", False, explained(fault, home))
        advice = "Let the bot write there, or set THREADCREW_HOME to another folder."
        return Check("disk", False, f"{home} cannot be written to: {error.strerror}. {advice}")
    if (free := free_bytes(home)) is None:
        return Check("disk", True, f"{home} can be written to")
    if free < LOW_BYTES:
        detail = f"only {free / 1e6:.1f} MB is free for {home}. The bot stops answering when it is full."
        return Check("disk", True, detail, warning=True)
    return Check("disk", True, f"{free / 1e9:,.1f} GB is free for {home}")
