"""The operator's sign-ins to MCP servers, encrypted."""

from bot.database.interface import Dialect


def statements(_dialect: Dialect) -> list[str]:
    return ["CREATE TABLE crew_grants (key TEXT PRIMARY KEY, sealed TEXT NOT NULL)"]
