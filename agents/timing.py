"""When a schedule fires: reading a model's `cron` or `at`, and putting a timing into words."""

from collections.abc import Sequence
from datetime import date, datetime
from itertools import groupby
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from croniter import CroniterError, croniter

from agents.seam import Timing

FURTHEST_YEARS = 10
LISTED_TIMES = 6
"""Up to this many times of day are named one by one."""
EXAMPLE_TIME = "2031-05-17T09:30"


def parse_timing(cron: str, at: str, timezone: str, now: datetime, asked_at: float | None = None) -> Timing:
    """Raise `ValueError`, with the cause and the fix, unless this comes due in the future.

    A time that has passed only since `asked_at`, through a slow model, a confirmation or a crash, is still taken.
    """
    cron, at, timezone = " ".join(cron.split()), at.strip(), timezone.strip()
    try:
        local_now = now.astimezone(ZoneInfo(timezone))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{timezone!r} is no IANA time zone, such as Europe/Paris.") from None
    if bool(cron) == bool(at):
        raise ValueError("Give either `at`, to fire once, or `cron`, to repeat.")
    if at:
        return Timing(timezone, at=_parse_moment(at, local_now, asked_at or now.timestamp()))
    _check_cron(cron, local_now)
    return Timing(timezone, cron)


def _check_cron(cron: str, now: datetime) -> None:
    fields = cron.split()
    fault = f"{cron!r} is not a five-field cron expression that comes due, such as 0 9 * * 1."
    # croniter draws an `R` field anew at each reading, so workers would disagree on its ticks.
    if len(fields) != 5 or any(field.lower().startswith("r") for field in fields):
        raise ValueError(fault)
    try:
        croniter(cron, now).get_next()
    except CroniterError:
        raise ValueError(fault) from None


def _parse_moment(text: str, now: datetime, earliest: float) -> float:
    """A local time that a clock change repeats is its next occurrence. One that it skips moves on with it."""
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        raise ValueError(f"{text!r} is not an ISO 8601 time, such as {EXAMPLE_TIME}. {_it_is(now)}") from None
    if _is_bare_date(text):
        raise ValueError(f"{text!r} has no time of day. Give one, as in {EXAMPLE_TIME}.")
    if moment.year > now.year + FURTHEST_YEARS:
        raise ValueError(f"{text} is more than {FURTHEST_YEARS} years away. {_it_is(now)}")
    readings = [moment] if moment.tzinfo else [moment.replace(tzinfo=now.tzinfo, fold=n) for n in (0, 1)]
    for reading in readings:
        if reading.timestamp() > earliest:
            return reading.timestamp()
    raise ValueError(f"{text} is in the past. {_it_is(now)}")


def _is_bare_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True


def _it_is(now: datetime) -> str:
    return f"It is now {now.isoformat(timespec='seconds')} ({now.tzinfo})."


def moment_in_words(moment: float, timezone: str) -> str:
    local = datetime.fromtimestamp(moment, ZoneInfo(timezone))
    return f"{local:%A} {local.day} {local:%B %Y at %H:%M}"


def in_words(timing: Timing) -> str:
    if timing.at is not None:
        return f"once, on {moment_in_words(timing.at, timing.timezone)}, {timing.timezone} time"
    return f"{_cron_in_words(timing.cron)}, {timing.timezone} time"


def _cron_in_words(cron: str) -> str:
    from cron_descriptor import ExpressionDescriptor, FormatError, Options  # type: ignore[import-untyped]

    fields = plain_cron(cron).split()
    try:
        options = Options(use_24hour_time_format=True, locale_code="en_US")
        words = str(ExpressionDescriptor(" ".join(fields), options).get_description())
    except FormatError:
        return f"At the times of the cron expression {cron}"
    return f"{words}, every day" if fields[2:] == ["*", "*", "*"] and words.startswith("At") else words


def plain_cron(cron: str) -> str:
    """Rewrite an expression with the values that croniter fires on, so that its description is true.

    cron-descriptor takes a step at its word: it calls `*/90` "every 90 minutes", which fires hourly, and `*/14`
    "every 14 days", which starts afresh each month.
    """
    (minutes, hours, days, months, weekdays), nth_weekdays = croniter.expand(cron)
    _, _, given_days, _, given_weekdays = cron.upper().split()
    few_times = len(minutes) == 1 and len(hours) <= LISTED_TIMES
    fields = [
        _even_step(minutes, 60) or _ranges(minutes),
        ",".join(map(str, hours)) if few_times else _even_step(hours, 24) or _ranges(hours),
        given_days if "W" in given_days else _ranges(days),
        _ranges(months),
        given_weekdays if nth_weekdays else _ranges(weekdays),
    ]
    return " ".join(fields)


def _even_step(values: Sequence[int | str], cycle: int) -> str:
    step = cycle // len(values)
    return f"*/{step}" if len(values) > 1 and list(values) == list(range(0, cycle, step)) else ""


def _ranges(values: Sequence[int | str]) -> str:
    """Write three or more numbers in a row as a range. The other values are `*`, and `l` for the last day."""
    numbers = [value for value in values if isinstance(value, int)]
    parts = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return ",".join([*parts, *(value.upper() for value in values if isinstance(value, str))])
