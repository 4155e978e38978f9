"""The words that a SOUL.md may use, and the souls read against them. Quick to import."""

from pathlib import Path

from agents.models.config import PROVIDERS
from agents.patterns import OPTIONS
from agents.souls.loading import load_souls
from agents.souls.soul import Soul
from agents.souls.vocabulary import Vocabulary

WORKSPACE_TOOLS = ("ls", "read_file", "write_file", "edit_file", "glob", "grep", "execute")
TOOLS = ("ask_user", "remember", "forget", "schedule", "web_search", "read_page", *WORKSPACE_TOOLS)
REPLACEABLE_TOOLS = ("calculate",)
"""A new built-in tool goes here, since a user's soul, function or server may have its name already."""
VOCABULARY = Vocabulary(TOOLS, PROVIDERS, OPTIONS, REPLACEABLE_TOOLS)


def read_souls(folder: Path) -> dict[str, Soul]:
    return load_souls(folder, VOCABULARY)
