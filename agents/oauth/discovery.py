"""Finds an MCP server's authorisation server, by the rules of the MCP SDK."""

from dataclasses import dataclass
from urllib.parse import urljoin

import httpx
from mcp.client.auth import OAuthFlowError, utils
from mcp.shared.auth import OAuthMetadata, ProtectedResourceMetadata
from mcp.shared.auth_utils import check_resource_allowed, resource_url_from_server_url

from agents.seam import SetupError

_PING = {"jsonrpc": "2.0", "id": 0, "method": "ping"}


@dataclass(frozen=True)
class Authority:
    metadata: OAuthMetadata
    resource: str
    """What tokens are asked for. Empty for a server that does not describe itself."""
    scope: str


async def discover(http: httpx.AsyncClient, url: str) -> Authority:
    challenge = await _challenge(http, url)
    protected = await _protected_resource(http, url, challenge)
    if challenge.status_code != 401 and not protected:
        raise SetupError(
            f"it asks for no sign-in (HTTP {challenge.status_code}); `threadcrew doctor` tries its `url`"
        )
    issuer = str(protected.authorization_servers[0]) if protected else None
    metadata = await _metadata(http, url, issuer)
    endpoints = metadata.authorization_endpoint, metadata.token_endpoint, metadata.registration_endpoint
    if url.startswith("https:") and any(each and each.scheme != "https" for each in endpoints):
        raise SetupError("its authorisation server does not use https, so the tokens would not be safe")
    scope = utils.get_client_metadata_scopes(
        utils.extract_scope_from_www_auth(challenge), protected, metadata
    )
    scopes = (scope or "").split()
    # An OpenID provider gives a refresh token only for this scope.
    if scopes and "offline_access" in (metadata.scopes_supported or ()):
        scopes.append("offline_access")
    return Authority(metadata, str(protected.resource) if protected else "", " ".join(dict.fromkeys(scopes)))


async def _challenge(http: httpx.AsyncClient, url: str) -> httpx.Response:
    """Ask with no token. The older transport takes only GET, and an open stream never ends, so no body is read."""
    headers = {"Accept": "application/json, text/event-stream"}
    async with http.stream("POST", url, json=_PING, headers=headers, follow_redirects=True) as response:
        if response.status_code not in (404, 405):
            return response
    async with http.stream("GET", url, headers=headers, follow_redirects=True) as response:
        return response


async def _protected_resource(
    http: httpx.AsyncClient, url: str, challenge: httpx.Response
) -> ProtectedResourceMetadata | None:
    named = utils.extract_resource_metadata_from_www_auth(challenge)
    for address in utils.build_protected_resource_metadata_discovery_urls(named, url):
        if found := await utils.handle_protected_resource_response(await _get(http, address)):
            if not check_resource_allowed(resource_url_from_server_url(url), str(found.resource)):
                raise SetupError(
                    f"it asks for a sign-in to another address, {found.resource}; check its `url`"
                )
            return found
    return None


async def _metadata(http: httpx.AsyncClient, url: str, issuer: str | None) -> OAuthMetadata:
    for address in utils.build_oauth_authorization_server_metadata_discovery_urls(issuer, url):
        _, found = await utils.handle_auth_metadata_response(await _get(http, address))
        if found:
            try:
                utils.validate_metadata_issuer(found, issuer or urljoin(url, "/"))
            except OAuthFlowError as error:
                raise SetupError(f"its authorisation server is not the one that it names ({error})") from None
            return found
    raise SetupError("it publishes no OAuth metadata; if it takes a key, put that under its `headers`")


async def _get(http: httpx.AsyncClient, address: str) -> httpx.Response:
    response = await http.send(utils.create_oauth_metadata_request(address), follow_redirects=True)
    if response.is_server_error or response.status_code == 429:
        raise SetupError(f"{address} answered HTTP {response.status_code}; try again later")
    return response
