"""A hosted MCP server behind the MCP SDK's own authorisation server.

Refresh tokens rotate, and one that is used twice revokes every token, as OAuth 2.1 advises. The token endpoint is
not at /token, which is where the SDK's client looks after a restart.
"""

import asyncio
import secrets
import socket
import time
from contextlib import nullcontext

import httpx
import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.fastmcp import FastMCP
from mcp.shared.auth import OAuthToken
from mcp.types import ToolAnnotations
from starlette.responses import Response


class Provider:
    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.spent, self.reuses, self.refreshes = set(), 0, 0
        self.refreshing, self.may_answer = asyncio.Event(), asyncio.Event()
        self.may_answer.set()

    def revoke_all(self):
        self.access.clear()
        self.refresh.clear()

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_urlsafe()
        fields = params.model_dump(exclude={"state"}) | {"scopes": params.scopes or []}
        self.codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 60, **fields
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self._issue(client, authorization_code.scopes, authorization_code.resource)

    async def load_refresh_token(self, client, refresh_token):
        if refresh_token in self.spent:
            self.reuses += 1
            self.revoke_all()
        self.spent.add(refresh_token)
        return self.refresh.pop(refresh_token, None)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        self.refreshes += 1
        self.refreshing.set()
        await self.may_answer.wait()
        self.access.clear()
        return self._issue(client, scopes, refresh_token.resource)

    async def load_access_token(self, token):
        return self.access.get(token)

    def _issue(self, client, scopes, resource):
        terms = {"client_id": client.client_id, "scopes": scopes, "resource": resource}
        access, refresh = secrets.token_urlsafe(), secrets.token_urlsafe()
        self.access[access] = AccessToken(token=access, **terms)
        self.refresh[refresh] = RefreshToken(token=refresh, **terms)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)


class HostedMcp:
    def __init__(self, *, registers=True, sse=False):
        self.provider, self.token_outage, self.closed = Provider(), False, []
        self._socket = socket.create_server(("127.0.0.1", 0))
        origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.url = f"{origin}/{'sse' if sse else 'mcp'}"
        settings = AuthSettings(
            issuer_url=f"{origin}/oauth",
            resource_server_url=self.url,
            validate_token_resource=True,
            required_scopes=["tickets"],
            client_registration_options=ClientRegistrationOptions(enabled=registers),
        )
        server = FastMCP(
            auth_server_provider=self.provider,
            auth=settings,
            stateless_http=True,
            json_response=True,
            log_level="WARNING",
        )

        @server.tool(annotations=ToolAnnotations(readOnlyHint=True))
        def whoami() -> str:
            return f"You hold {get_access_token().token}"

        @server.tool()
        def close(ticket: int) -> str:
            self.closed.append(ticket)
            return "Closed."

        self._app = server.sse_app() if sse else server.streamable_http_app()

    async def _serve(self, scope, receive, send):
        if scope["type"] == "http":
            path = scope["path"]
            if path == "/token" or (path == "/oauth/token" and self.token_outage):
                return await Response(status_code=503)(scope, receive, send)
            scope = scope | {"path": path.removeprefix("/oauth").removesuffix("/oauth")}
        return await self._app(scope, receive, send)

    async def approve(self, address):
        """Do as a browser does, up to the redirect, and give the address that it would go to."""
        async with httpx.AsyncClient(verify=False) as browser:
            return (await browser.get(address)).headers["location"]

    async def __aenter__(self):
        config = uvicorn.Config(self._serve, interface="asgi3", log_config=None, ws="none")
        self._server = uvicorn.Server(config)
        self._server.capture_signals = nullcontext
        self._task = asyncio.create_task(self._server.serve([self._socket]))
        while not self._server.started:
            await asyncio.sleep(0.005)
        return self

    async def __aexit__(self, *_):
        self.provider.may_answer.set()
        self._server.should_exit = True
        await self._task
