"""The rate at which a channel's alerts start turns. Each verdict is stored, so hearing an alert twice is harmless."""

from bot.database.interface import Queries, Statement, digest
from bot.platforms.interface import Message
from bot.store.messages import EventKind, key_of

HOUR = 3600
DAY_IN_HOURS = 5
"""A day takes as many alerts as this many hours."""
KEPT_SECONDS = 7 * 24 * HOUR
LOCK = 0x616C7274


async def admit(database: Queries, alert: Message, per_hour: int) -> EventKind | None:
    """Return the event to make of an alert, or None if it is skipped. A storm is over after an hour with no skip."""
    key, channel, at = key_of(alert), digest(alert.place.channel_key), alert.sent_at
    # Catching up can bring an alert after later ones, so the windows have no upper end.
    count = "(SELECT count(*) FROM crew_alerts WHERE channel = ? AND sent_at > ? AND verdict IN ({}))"
    taken, left_out = count.format("'alert'"), count.format("'storm', 'skipped'")
    statements: list[Statement] = [
        ("DELETE FROM crew_alerts WHERE channel = ? AND sent_at < ?", channel, at - KEPT_SECONDS),
        (
            f"INSERT INTO crew_alerts VALUES (?, ?, ?, CASE WHEN {taken} < ? AND {taken} < ? THEN 'alert' "
            f"WHEN {left_out} = 0 THEN 'storm' ELSE 'skipped' END) ON CONFLICT DO NOTHING",
            *(key, channel, at),
            *(channel, at - HOUR, per_hour),
            *(channel, at - 24 * HOUR, DAY_IN_HOURS * per_hour),
            *(channel, at - HOUR),
        ),
        ("SELECT verdict FROM crew_alerts WHERE key = ?", key),
    ]
    if database.dialect == "postgres":
        statements.insert(0, (f"SELECT pg_advisory_xact_lock({LOCK})",))
    *_, [row] = await database.run(*statements)
    return None if row["verdict"] == "skipped" else EventKind(row["verdict"])


async def claim_notice(database: Queries, alert: Message, reason: str, now: float) -> bool:
    """Say whether this alert is its channel's first to be skipped for this reason today, by UTC as budgets are."""
    channel, verdict = digest(alert.place.channel_key), f"notice under {key_of(alert)}"
    key = digest(channel, reason, now // (24 * HOUR))
    _, [row] = await database.run(
        ("INSERT INTO crew_alerts VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", key, channel, now, verdict),
        ("SELECT verdict FROM crew_alerts WHERE key = ?", key),
    )
    return bool(row["verdict"] == verdict)
