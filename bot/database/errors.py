"""Faults of opening a database."""

from agents.seam import SetupError


class DatabaseAway(SetupError):
    """The database cannot be used now, for a reason that may pass with nothing changed on this side."""
