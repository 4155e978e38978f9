"""What the team needs to know of the operator's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agents.models.config import ModelConfig
from agents.redaction import Redactor
from agents.repos.config import ReposConfig
from agents.sandbox import SandboxConfig
from agents.web.config import WebConfig


@dataclass(frozen=True)
class TeamConfig:
    souls: Path
    models: ModelConfig
    web: WebConfig
    sandbox: SandboxConfig
    redact: Redactor
    environ: Mapping[str, str] = field(repr=False)
    """Where MCP servers' secrets are looked up."""
    channels: Path | None = None
    """The folder of channel files."""
    repos: ReposConfig = field(default_factory=ReposConfig)
