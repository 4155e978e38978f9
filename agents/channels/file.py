"""What a channel file says about one of its channels."""

from dataclasses import dataclass, field
from pathlib import Path

from agents.seam import ChannelRules


@dataclass(frozen=True)
class ChannelFile:
    path: Path
    instructions: str = ""
    lead: str | None = None
    rules: ChannelRules = field(default_factory=ChannelRules)
    repos: tuple[str, ...] | None = None
    """The repositories that may be opened there, each as `owner/name` in lower case. None allows all."""
