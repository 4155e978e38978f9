"""The reports on threads and on the spend."""

from bot.cli.threads import threads
from bot.cli.usage import usage

__all__ = ["threads", "usage"]
