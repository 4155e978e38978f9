"""A soul: the keys of a SOUL.md file's front matter, and its body."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from agents.souls.server import Server
from agents.souls.skills import Skill
from agents.souls.snapshot import SavedFile

LEAD = "orchestrator"
SPECIALISTS = "specialists"
"""In `tools`, stands for every other soul that is neither internal nor a lead."""


class Soul(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    folder: Path
    prompt: str
    skills: dict[str, Skill] = {}
    code: SavedFile | None = None
    """Its tools.py, and the versions of the programs beside it."""

    description: str
    internal: bool = False
    """Only souls that name it can use it, and "help" leaves it out."""
    channels: tuple[str, ...] = ()
    """Ids of the channels in which it leads, in place of the orchestrator."""
    allow: tuple[str, ...] = ()
    """Who may use it: `admins`, or ids of people, user groups and roles. Empty means everyone."""

    model: str | None = None
    fallbacks: tuple[str, ...] = ()
    temperature: float | None = Field(None, ge=0, le=2)
    max_steps: int = Field(20, ge=1, le=200)
    timeout: float = Field(1800, gt=0, allow_inf_nan=False)
    """Seconds for one task."""

    tools: tuple[str, ...] = ()
    needs_approval: tuple[str, ...] = ()
    approve_mcp_writes: bool = False
    """Every MCP tool that its server does not mark as read-only needs approval."""
    approvers: tuple[str, ...] = ()
    """Who answers its approvals in place of the requester: `admins`, or ids of people, user groups and roles."""
    admin_only: tuple[str, ...] = ()
    mcp: dict[str, Server] = {}

    pattern: str | None = None
    members: tuple[str, ...] = ()
    options: dict[str, Any] = {}
    """The pattern's own settings."""

    examples: tuple[str, ...] = ()
    """Requests that should reach it. `threadcrew eval` tries them."""
