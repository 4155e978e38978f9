"""Why packages were not installed."""


class PackageError(Exception):
    """The text is for the model. It never quotes pip or npm, whose messages can hold the index's credentials."""

    def __init__(self, text: str, culprit: str = "", *, may_be_a_pin: bool = False) -> None:
        super().__init__(text)
        self.culprit = culprit
        """The requested package without which the others might install, if one is known."""
        self.may_be_a_pin = may_be_a_pin
        """Other versions of the packages that the thread has already might succeed."""


class PackageNotFound(PackageError):
    """The index was asked for a name that it does not have."""
