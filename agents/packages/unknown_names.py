"""A made-up name is a way to send text to the index, so each turn may try only a few."""

from agents.packages.errors import PackageError, PackageNotFound

MAX_ATTEMPTS = 5
REMEMBERED_TURNS = 1000


class UnknownNames:
    def __init__(self) -> None:
        self._attempts: dict[str, int] = {}

    def check(self, turn_id: str) -> None:
        if self._attempts.get(turn_id, 0) >= MAX_ATTEMPTS:
            raise PackageError("Too many names were not in the index. Go on with what is installed.")

    def count(self, turn_id: str, error: PackageError) -> None:
        if isinstance(error, PackageNotFound):
            self._attempts[turn_id] = self._attempts.get(turn_id, 0) + 1
        if len(self._attempts) > REMEMBERED_TURNS:
            del self._attempts[next(iter(self._attempts))]
