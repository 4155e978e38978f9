"""One sign-in, with all that a refresh needs.

The MCP SDK stores only the tokens. After a restart it has lost their expiry, and guesses the token endpoint.
"""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field

EARLY_SECONDS = 60
"""A token is refreshed this long before it expires, or at half of its life if that is later."""


class Client(BaseModel):
    """How the authorisation server knows threadcrew."""

    model_config = ConfigDict(frozen=True)

    id: str
    secret: str = Field(default="", repr=False)
    auth_method: str = "none"
    port: int = 0
    """Of a client that the operator registered, the port of its redirect address."""


class Tokens(BaseModel):
    """A token endpoint's reply."""

    access_token: str = Field(pattern=r"^[ -~]+$", repr=False)
    refresh_token: str | None = Field(default=None, repr=False)
    expires_in: float | None = Field(default=None, allow_inf_nan=False)


class Grant(BaseModel):
    model_config = ConfigDict(frozen=True)

    client: Client
    token_endpoint: str
    resource: str = ""
    chosen_scope: str = ""
    """What the operator asked for in place of the server's own choice."""
    access_token: str = Field(default="", repr=False)
    refresh_token: str = Field(default="", repr=False)
    expires_at: float | None = None
    refresh_at: float | None = None
    claimed_until: float = 0
    """Until then one worker is refreshing it, and the others must not."""
    lapsed: bool = False

    def with_tokens(self, tokens: Tokens, now: float) -> Self:
        """A server that does not rotate its refresh tokens sends none with a refresh."""
        life = tokens.expires_in
        return self.model_copy(
            update={
                "access_token": tokens.access_token,
                "refresh_token": tokens.refresh_token or self.refresh_token,
                "expires_at": now + life if life else None,
                "refresh_at": now + max(life - EARLY_SECONDS, life / 2) if life else None,
                "claimed_until": 0,
                "lapsed": False,
            }
        )

    def has_expired(self, now: float) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def is_due(self, now: float) -> bool:
        return self.refresh_at is not None and self.refresh_at <= now
