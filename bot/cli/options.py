"""The options that the reports share. Days are UTC, as the caps' days are."""

from datetime import UTC, datetime

import click

DAY = click.DateTime(["%Y-%m-%d"])
ROWS = click.IntRange(1, 1_000_000)
DAY_SECONDS = 24 * 3600

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def period(since: datetime | None, until: datetime | None) -> tuple[float | None, float | None]:
    """Return the start of the first day and the end of the last."""
    if since and until and since > until:
        raise click.BadParameter(f"it is after the last day, {until:%Y-%m-%d}", param_hint="--since")
    start = since.replace(tzinfo=UTC).timestamp() if since else None
    end = until.replace(tzinfo=UTC).timestamp() + DAY_SECONDS if until else None
    return start, end
