"""Where code runs. `agents.sandbox.sandbox` holds the tools; what is exported here imports nothing heavy."""

from agents.sandbox.config import SandboxConfig
from agents.sandbox.folders import forget_workspace

__all__ = ["SandboxConfig", "forget_workspace"]
