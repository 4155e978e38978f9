"""Earlier names of what `agents.sandbox.sandbox` holds."""

from agents.sandbox.sandbox import Sandbox, open_sandbox

Workshop = Sandbox
open_workshop = open_sandbox
