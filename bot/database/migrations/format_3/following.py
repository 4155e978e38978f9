"""What following a channel needs: why each turn began, whom a post notifies, and the rate of alerts."""

from bot.database.interface import Dialect


def statements(_dialect: Dialect) -> list[str]:
    return [
        "ALTER TABLE crew_turns ADD COLUMN cause TEXT NOT NULL DEFAULT 'asked'",
        "UPDATE crew_turns SET cause = 'schedule' WHERE kind = 'schedule'",
        "ALTER TABLE crew_turns ADD COLUMN replied_at DOUBLE PRECISION",
        """CREATE TABLE crew_alerts (
            key TEXT PRIMARY KEY, channel TEXT NOT NULL, sent_at DOUBLE PRECISION NOT NULL,
            verdict TEXT NOT NULL)""",
        "CREATE INDEX crew_alerts_channel ON crew_alerts (channel, sent_at)",
        "ALTER TABLE crew_outbox ADD COLUMN notify TEXT NOT NULL DEFAULT ''",
    ]
