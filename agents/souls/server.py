"""An entry under `mcp:`: how to reach one MCP server."""

import re
import shlex
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agents.seam import SetupError

SEPARATOR = "__"
"""A server's tool is named `server__tool`. No soul or server has this in its name, so names cannot clash."""
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(
    "KEY|TOKEN|SECRET|PASS|AUTH|CREDENTIAL|COOKIE|DSN|DATABASE|CONNECTION|URI|(?:^|_)(?:PAT|DB)(?:_|$)",
    re.IGNORECASE,
)

Transport = Literal["stdio", "http", "sse"]


class Server(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    type: Transport | None = None
    command: str | None = None
    args: tuple[str, ...] = ()
    cwd: str = ""
    """Where the command starts, from the soul's folder."""
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}
    timeout: float = Field(60, gt=0, allow_inf_nan=False)
    """Seconds for one call."""

    @property
    def argv(self) -> list[str]:
        """Without `args`, `command` is a whole command line."""
        return [self.command or "", *self.args] if self.args else shlex.split(self.command or "")

    @property
    def proxy_headers(self) -> list[str]:
        """Give the arguments in which `mcp-remote` fills in `${NAME}` itself, from the entry's `env`."""
        if not any("mcp-remote" in word for word in self.argv):
            return []
        headers = [word for option, word in pairwise(self.argv) if option == "--header"]
        return [each for each in headers if all(name in self.env for name, _ in _VARIABLE.findall(each))]

    @property
    def transports(self) -> tuple[Transport, ...]:
        """Give those to try, in order. An address that ends in /sse may speak either kind of HTTP."""
        if not self.url:
            return ("stdio",)
        if self.type:
            return (self.type,)
        return ("http", "sse") if re.search(r"/sse/?(\?|$)", self.url) else ("http",)

    @property
    def may_sign_in(self) -> bool:
        """Whether a grant of `threadcrew connect` applies. The entry's own `Authorization` header wins."""
        return bool(self.url) and "authorization" not in map(str.lower, self.headers)

    @property
    def secret_names(self) -> set[str]:
        """Give the variables that `env` and `headers` use."""
        return {name for name, _ in _VARIABLE.findall(" ".join([*self.env.values(), *self.headers.values()]))}

    def filled_in(self, environ: Mapping[str, str]) -> Self:
        """Give this entry with each `${NAME}` replaced. Raise `SetupError` if one has no value and no default."""
        missing: dict[str, None] = {}

        def value(variable: re.Match[str]) -> str:
            found = environ.get(variable[1], "").strip() or variable[2]
            if found is None:
                missing[variable[1]] = None
            return found or ""

        def fill(text: str) -> str:
            return _VARIABLE.sub(value, text)

        kept = self.proxy_headers
        filled: dict[str, Any] = {
            "command": shlex.join(word if word in kept else fill(word) for word in self.argv) or None,
            "args": (),
            "cwd": fill(self.cwd),
            "url": self.url and fill(self.url),
            "env": {key: fill(text) for key, text in self.env.items()},
            "headers": {key: fill(text) for key, text in self.headers.items()},
        }
        if missing:
            raise SetupError(f"set {', '.join(missing)} in the environment or in .env, and restart")
        return self.model_copy(update=filled)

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
        if self.type and (self.type == "stdio") == bool(self.url):
            raise ValueError(f"has `type: {self.type}`, so it needs a `{'command' if self.url else 'url'}`")
        if self.url and not self.url.startswith(("http://", "https://", "${")):
            raise ValueError("has a `url` that does not start with http:// or https://")
        if self.url and (self.env or self.args):
            raise ValueError("has a `url`, so it takes `headers` and not `env` or `args`")
        if self.command and self.headers:
            raise ValueError("has a `command`, so it takes `env` and not `headers`")
        shown = set(self.argv).difference(self.proxy_headers)
        for name, _ in _VARIABLE.findall(" ".join([self.url or "", *sorted(shown)])):
            if _SECRET_NAME.search(name):
                raise ValueError(
                    f"may use a secret such as ${{{name}}} only in `env` and `headers`: "
                    "URLs and command lines end up in logs"
                )
        return self
