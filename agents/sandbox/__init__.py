"""Where code runs. `agents.sandbox.sandbox` holds the tools; what is exported here imports nothing heavy."""

from agents.sandbox.config import TOOL_NAMES, SandboxConfig
from agents.sandbox.folders import forget_workspace

__all__ = ["TOOL_NAMES", "SandboxConfig", "forget_workspace"]
