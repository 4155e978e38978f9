"""The words that a SOUL.md may use, and the souls read against them. Quick to import."""

from pathlib import Path

from agents import sandbox
from agents.models.config import PROVIDERS
from agents.patterns import OPTIONS
from agents.souls.loader import load_souls
from agents.souls.soul import Soul
from agents.souls.vocabulary import Vocabulary

TOOLS = ("ask_user", "remember", "forget", "schedule", "web_search", "read_page", *sandbox.TOOL_NAMES)
REPLACEABLE_TOOLS = (
    "calculate",
    "search_chat",
    "read_chat",
    "stay_silent",
    "install_packages",
    "open_repo",
    "open_pull_request",
    "read_pull_request",
)
"""A new built-in tool goes here, since a user's soul, function or server may have its name already."""
VOCABULARY = Vocabulary(TOOLS, PROVIDERS, OPTIONS, REPLACEABLE_TOOLS)


def read_souls(folder: Path) -> dict[str, Soul]:
    return load_souls(folder, VOCABULARY)
