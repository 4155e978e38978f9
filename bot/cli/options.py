"""The options that the reports share. Days are UTC, as the caps' days are."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import click

_AGO = re.compile(r"(\d{1,4}) ?(d|days?|w|weeks?)(?: ago)?")
_WORDS = {"today": "0d", "yesterday": "1d"}


def day(text: str) -> datetime:
    """A date has its year first, since 03/04 is another day in another country."""
    typed = text.strip().lower()
    if ago := _AGO.fullmatch(_WORDS.get(typed, typed)):
        return today() - timedelta(days=int(ago[1]) * (7 if ago[2].startswith("w") else 1))
    with suppress(ValueError):
        return datetime.strptime(re.sub("[/.]", "-", typed), "%Y-%m-%d")
    forms = f"{today():%Y-%m-%d}, today, yesterday, or 7d for a week ago"
    raise click.BadParameter(f"{text!r} is not a day. Write it as {forms}.")


def today() -> datetime:
    return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)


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
