"""Asks an authorisation server for tokens."""

import time
from contextlib import suppress
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from agents.oauth.grant import Grant, Tokens
from agents.seam import SetupError
from agents.web.tls import system_certificates

REQUEST_SECONDS = 20
_PASSING_ERRORS = ("server_error", "temporarily_unavailable", "slow_down")


class Refused(SetupError):
    """The server will never take this code or this refresh token."""


class Unavailable(SetupError):
    """The server gave no verdict, and may give one later."""


class _ErrorReply(BaseModel):
    error: str
    error_description: str | None = None


def http_client() -> httpx.AsyncClient:
    """GitHub answers with a form unless it is asked for JSON."""
    return httpx.AsyncClient(
        headers={"Accept": "application/json"}, timeout=REQUEST_SECONDS, verify=system_certificates()
    )


async def request_tokens(grant: Grant, form: dict[str, str]) -> Grant:
    """Send this form as the grant's client, and give the grant with the new tokens."""
    client, asked_at = grant.client, time.time()
    form = form | {"client_id": client.id} | ({"resource": grant.resource} if grant.resource else {})
    basic = None
    if client.auth_method == "client_secret_basic":
        basic = httpx.BasicAuth(quote(client.id, safe=""), quote(client.secret, safe=""))
    elif client.auth_method == "client_secret_post":
        form["client_secret"] = client.secret
    try:
        async with http_client() as http:
            response = await http.post(grant.token_endpoint, data=form, auth=basic or httpx.Auth())
    except httpx.HTTPError as error:
        raise Unavailable(f"its authorisation server cannot be reached ({type(error).__name__})") from error
    if response.is_success:
        with suppress(ValidationError):
            return grant.with_tokens(Tokens.model_validate_json(response.content), asked_at)
    raise _fault(response)


def _fault(response: httpx.Response) -> SetupError:
    """Only OAuth's own error counts as a refusal, since a proxy's page says nothing of the grant."""
    status = response.status_code
    with suppress(ValidationError):
        reply = _ErrorReply.model_validate_json(response.content)
        # GitHub and Slack refuse with 200.
        if status in (200, 400, 401, 403) and reply.error not in _PASSING_ERRORS:
            return Refused(f"its authorisation server said {reply.error_description or reply.error!r:.300}")
    return Unavailable(f"its authorisation server answered HTTP {status} with no token")
