"""An entry under `mcp:`: how to reach one MCP server."""

import re
import shlex
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

SEPARATOR = "__"
"""A server's tool is named `server__tool`. No soul or server has this in its name, so names cannot clash."""
VARIABLE = re.compile(r"\$\{(\w+)\}")


class Server(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}
    timeout: float = Field(60, gt=0, allow_inf_nan=False)
    """Seconds for one call."""

    @property
    def argv(self) -> list[str]:
        """Without `args`, `command` is a whole command line."""
        return [self.command or "", *self.args] if self.args else shlex.split(self.command or "")

    @field_validator("env", mode="before")
    @classmethod
    def _names_pass_through(cls, env: Any) -> Any:
        names = env.replace(",", " ").split() if isinstance(env, str) else env
        if not isinstance(names, list):
            return env
        if not all(isinstance(name, str) and name.isidentifier() for name in names):
            raise ValueError("must be a list of variable names, or `NAME: value` lines")
        return {name: f"${{{name}}}" for name in names}

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.argv) == bool(self.url):
            raise ValueError("needs either `command` or `url`, and not both")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError("has a `url` that does not start with http:// or https://")
        if self.url and (self.env or self.args):
            raise ValueError("has a `url`, so it takes `headers` and not `env` or `args`")
        if self.command and self.headers:
            raise ValueError("has a `command`, so it takes `env` and not `headers`")
        if any(VARIABLE.search(word) for word in [self.url or "", *self.argv]):
            raise ValueError(
                "may use ${NAME} only in `env` and `headers`: URLs and command lines end up in logs"
            )
        return self
