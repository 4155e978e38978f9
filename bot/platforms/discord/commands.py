"""The slash commands, and the echo that stands for one in the channel."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.platforms.discord.api import Api
from bot.platforms.interface import TransientError
from bot.platforms.retry import retry_briefly

log = logging.getLogger(__name__)

QUESTION_LIMIT = 1950
"""The echo has to fit in one message."""
SERVER_INSTALL = 0
"""Unless told so, Discord also offers the commands to anyone who adds the app to their own account."""
IN_SERVER, IN_BOTS_DM = 0, 1
ECHO = re.compile(r"\*\*/(\w+)\*\* ?(.*)", re.DOTALL)


@dataclass(frozen=True)
class Command:
    description: str
    soul: str | None = None
    takes_question: bool = True


COMMANDS = {
    "ask": Command("Ask the team"),
    "research": Command("Have a question researched, with sources", "researcher"),
    "code": Command("Have code written and run", "coder"),
    "report": Command("Have a report written", "report"),
    "stop": Command("Stop the work in this thread", takes_question=False),
    "help": Command("Show the team and what it can do", takes_question=False),
}


def echo(name: str, question: str) -> str:
    return f"**/{name}** {question[:QUESTION_LIMIT]}".strip()


def from_echo(content: str) -> tuple[str, str | None] | None:
    """The text and the soul that the command is heard with."""
    found = ECHO.fullmatch(content)
    if not found or not (command := COMMANDS.get(found[1])):
        return None
    return found[2] if command.takes_question else found[1], command.soul


async def sync(api: Api) -> None:
    """Register the commands, unless Discord has them already."""
    http, application = api.client.http, api.client.application_id or 0
    option = {"type": 3, "name": "question", "description": "What you need", "required": True}
    wanted: list[Any] = [
        {
            "type": 1,
            "name": name,
            "description": command.description,
            "integration_types": [SERVER_INSTALL],
            "contexts": [IN_SERVER, IN_BOTS_DM],
            "options": [{**option, "max_length": QUESTION_LIMIT}] if command.takes_question else [],
        }
        for name, command in COMMANDS.items()
    ]
    try:
        present: Sequence[Any] = []
        with api.optional("the list of slash commands"):
            present = await retry_briefly(lambda: api.call(http.get_global_commands(application)))
        if _outline(present) != _outline(wanted):
            with api.optional("slash commands"):
                await retry_briefly(lambda: api.call(http.bulk_upsert_global_commands(application, wanted)))
    except TransientError as fault:
        log.warning("The slash commands were not brought up to date: %s", fault)


def _outline(commands: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    keys = ("type", "name", "description", "required", "max_length")
    return {
        command["name"]: (
            command["description"],
            sorted(command.get("integration_types") or ()),
            sorted(command.get("contexts") or ()),
            [[option.get(key) for key in keys] for option in command.get("options") or ()],
        )
        for command in commands
    }
