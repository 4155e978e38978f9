"""What following a channel needs: why each turn began, whom a post notifies, and the rate of triggers."""

from bot.database.interface import Dialect


def statements(_dialect: Dialect) -> list[str]:
    return [
        "ALTER TABLE crew_turns ADD COLUMN cause TEXT NOT NULL DEFAULT 'asked'",
        "UPDATE crew_turns SET cause = 'schedule' WHERE kind = 'schedule'",
        "ALTER TABLE crew_outbox ADD COLUMN notify TEXT NOT NULL DEFAULT ''",
    ]
