"""The runtime's buttons, and what a press on one stands for. Posts keep their buttons, so the values never change."""

import re
from dataclasses import dataclass

from bot.platforms.interface import Button

VALUE = re.compile(
    r"(?P<action>stop|retry|pick):(?P<turn>\w+)(?::(?P<round>\d{1,9})(?::(?P<index>\d{1,9}))?)?"
)


@dataclass(frozen=True)
class Press:
    action: str
    turn: str
    round: int | None
    index: int | None
    """Which option was picked. A press that format 1 stored has the option as its text instead."""


def parse(value: str) -> Press | None:
    if not (match := VALUE.fullmatch(value)):
        return None
    round, index = (int(number) if number else None for number in match.group("round", "index"))
    return Press(match["action"], match["turn"], round, index)


def stop(turn: str) -> Button:
    return Button("Stop", f"stop:{turn}")


def retry(turn: str) -> Button:
    return Button("Retry", f"retry:{turn}")


def option(label: str, turn: str, round: int, index: int) -> Button:
    return Button(label, f"pick:{turn}:{round}:{index}")
