"""The words that the bot acts on itself, with no model, and the values of its buttons."""

import re

COMMAND = re.compile(
    r"(?P<word>stop|mute|help|new|sources|usage|memories|schedules)"
    r"|(?P<verb>forget|cancel) (?:memory |schedule )?`?(?P<which>[0-9a-f]{6}|all)`?"
)


def command_in(text: str) -> tuple[str, str] | None:
    """The command and its argument, if the message is a command and nothing else."""
    if len(text) > 60 or not (
        match := COMMAND.fullmatch(" ".join(text.casefold().split()).strip('/.!?"“” '))
    ):
        return None
    return match["word"] or match["verb"], match["which"] or ""


def stop_value(turn: str) -> str:
    return f"stop:{turn}"


def choice_value(turn: str, round: int, index: int) -> str:
    return f"{question_value(turn, round)}:{index}"


def question_value(turn: str, round: int) -> str:
    return f"pick:{turn}:{round}"
