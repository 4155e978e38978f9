"""The loop of a worker process.

In: a line of JSON, then the file's bytes. Out: a line of JSON with the result, or with `error`.
"""

import json
import signal
import sys
from collections.abc import Callable
from typing import Any

MAX_MEMORY = 1 << 30


class Unreadable(Exception):
    """The file gives no text. The message names the cause, and is shown to the model."""


def serve(extract: Callable[[bytes, dict[str, Any]], dict[str, Any]]) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    while line := sys.stdin.buffer.readline():
        job = json.loads(line)
        # The bot kills a worker that overruns. The alarm does it if the bot was killed first.
        signal.alarm(int(job["seconds"]) + 5)
        try:
            result = extract(sys.stdin.buffer.read(job["size"]), job)
        except Unreadable as error:
            result = {"error": str(error)}
        signal.alarm(0)
        print(json.dumps(result), flush=True)
