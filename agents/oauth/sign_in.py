"""The authorisation code flow with PKCE, from registering a client to the first tokens."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx
from mcp.client.auth import OAuthRegistrationError, PKCEParameters, utils
from mcp.shared.auth import OAuthClientMetadata, OAuthMetadata

from agents.oauth.discovery import Authority
from agents.oauth.grant import Client, Grant
from agents.oauth.token_endpoint import request_tokens
from agents.seam import SetupError

_SECRET_METHODS = ("client_secret_post", "client_secret_basic")
_REGISTER_BY_HAND = "register an app with its maker, and give that app's id with --client-id"


async def register(http: httpx.AsyncClient, authority: Authority, redirect: str, scope: str) -> Client:
    metadata = authority.metadata
    if not metadata.registration_endpoint:
        raise SetupError(f"it does not register clients itself; {_REGISTER_BY_HAND}")
    public = "none" in (metadata.token_endpoint_auth_methods_supported or ["none"])
    method = "none" if public else secret_method(metadata)
    wanted = OAuthClientMetadata.model_validate(
        {
            "client_name": "threadcrew",
            "redirect_uris": [redirect],
            "token_endpoint_auth_method": method,
            "scope": scope or None,
        }
    )
    response = await http.send(utils.create_client_registration_request(metadata, wanted, ""))
    try:
        given = await utils.handle_registration_response(response)
    except OAuthRegistrationError as error:
        cause = "its reply was not understood" if response.is_success else f"{str(error)!r:.300}"
        raise SetupError(f"it did not register threadcrew ({cause}); {_REGISTER_BY_HAND}") from None
    if not given.client_id:
        raise SetupError(f"it gave threadcrew no client id; {_REGISTER_BY_HAND}")
    if not given.client_secret:
        return Client(id=given.client_id)
    method = given.token_endpoint_auth_method or secret_method(metadata)
    return Client(id=given.client_id, secret=given.client_secret, auth_method=method)


def secret_method(metadata: OAuthMetadata) -> str:
    """Say how to send a client's secret. RFC 8414 makes the header the default."""
    offered = metadata.token_endpoint_auth_methods_supported or ()
    return next((method for method in _SECRET_METHODS if method in offered), "client_secret_basic")


@dataclass(frozen=True)
class SignIn:
    authority: Authority
    client: Client
    redirect: str
    chosen_scope: str = ""
    state: str = field(default_factory=secrets.token_urlsafe)
    pkce: PKCEParameters = field(default_factory=PKCEParameters.generate, repr=False)

    @property
    def address(self) -> str:
        """Where the operator's browser has to go."""
        query = {
            "response_type": "code",
            "client_id": self.client.id,
            "redirect_uri": self.redirect,
            "state": self.state,
            "code_challenge": self.pkce.code_challenge,
            "code_challenge_method": "S256",
            "resource": self.authority.resource,
            "scope": self.chosen_scope or self.authority.scope,
        }
        endpoint = httpx.URL(str(self.authority.metadata.authorization_endpoint))
        return str(endpoint.copy_merge_params({name: value for name, value in query.items() if value}))

    def is_answered_by(self, query: Mapping[str, str]) -> bool:
        return secrets.compare_digest(query.get("state", "").encode(errors="replace"), self.state.encode())

    async def finish(self, query: Mapping[str, str]) -> Grant:
        """Exchange the code in the redirect's query for a grant."""
        metadata = self.authority.metadata
        if "iss" in query and not utils.issuers_match(query["iss"], str(metadata.issuer)):
            raise SetupError("the reply came from another authorisation server")
        if "code" not in query:
            reason = query.get("error_description") or query.get("error") or "no code"
            raise SetupError(f"the sign-in was not approved ({reason!r:.300})")
        empty = Grant(
            client=self.client,
            token_endpoint=str(metadata.token_endpoint),
            resource=self.authority.resource,
            chosen_scope=self.chosen_scope,
        )
        form = {
            "grant_type": "authorization_code",
            "code": query["code"],
            "redirect_uri": self.redirect,
            "code_verifier": self.pkce.code_verifier,
        }
        return await request_tokens(empty, form)
