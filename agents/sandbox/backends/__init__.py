"""The ways to confine a command, by the name that THREADCREW_SANDBOX gives them."""

from collections.abc import Callable, Mapping
from pathlib import Path

from agents.sandbox.backends.bubblewrap import Bubblewrap
from agents.sandbox.backends.hosted import LangSmith
from agents.sandbox.backends.interface import Backend
from agents.sandbox.backends.landlock import Landlock
from agents.sandbox.backends.local import Local
from agents.sandbox.backends.seatbelt import Seatbelt
from agents.sandbox.config import SandboxConfig

BACKENDS: Mapping[str, Callable[[SandboxConfig, Path | None], Backend]] = {
    "bubblewrap": Bubblewrap,
    "landlock": Landlock,
    "seatbelt": Seatbelt,
    "langsmith": LangSmith,
    "unconfined": Local,
}

FIXES = {
    "bubblewrap": "Install the bubblewrap package and let it create namespaces.",
    "landlock": "It needs Linux 6.2 or later with Landlock on, and the libseccomp2 package.",
    "seatbelt": "It needs macOS and the nono-py package.",
    "langsmith": "Set LANGSMITH_API_KEY to a key of a workspace that has sandboxes.",
    "unconfined": "It needs bash and python3.",
}
