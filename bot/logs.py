"""One JSON object a line, with the thread and the turn. No secrets, and no message text below debug."""

import json
import logging
import os
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

from agents.redaction import Redactor

working_in: ContextVar[tuple[str, str] | None] = ContextVar("working_in", default=None)
"""The thread and the turn."""


class JsonLines(logging.Formatter):
    def __init__(self, debug: bool) -> None:
        super().__init__()
        self._debug = debug
        self._redact = Redactor(os.environ)

    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if ids := working_in.get():
            fields["thread"], fields["turn"] = ids
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own text often quotes the input that caused it.
            fields["error"] = repr(error) if self._debug else type(error).__name__
            if isinstance(error, OSError) and (error.errno or 0) > 0:
                fields["cause"] = os.strerror(error.errno or 0)
            fields["traceback"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps({name: self._redact(value) for name, value in fields.items()})


def start_logging(level: str, *, quiet: bool = False) -> None:
    """Libraries log only warnings, since their other lines quote what people wrote.

    `quiet` is for the terminal, where the person is told of a failure directly.
    """
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(debug=level == "debug"))
    if quiet and level != "debug":
        handler.setLevel(logging.ERROR)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("bot", "agents"):
        logging.getLogger(name).setLevel(level.upper())
