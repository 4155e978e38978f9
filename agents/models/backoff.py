"""How long to wait before asking a server again."""

import math
import random
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 8.0


@dataclass
class Backoff:
    """The pauses between the attempts at one request."""

    patience: float
    _step: float = 0
    _since: float | None = None
    _asked_for: float = 0

    def pause(self, window: float, retry_after: float | None = None) -> float | None:
        """Seconds until the next attempt, or None once the request has been failing for `window` seconds.

        What the server asks for beyond our own pause counts against `patience` alone.
        """
        now = time.monotonic()
        if self._since is None:
            self._since = now
        self._step = min(2 * self._step or FIRST_PAUSE, LONGEST_PAUSE)
        own = self._step * random.uniform(0.5, 1)
        pause = max(own, retry_after or 0)
        self._asked_for += pause - own
        spent = now + pause - self._since
        return pause if spent <= min(self.patience, window + self._asked_for) else None


def retry_after(header: str | None) -> float | None:
    """The seconds in a Retry-After header, which holds a number or a date."""
    if not header:
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
