"""Signs in to a `HostedMcp` with no terminal."""

import httpx

from agents.oauth.discovery import discover
from agents.oauth.sign_in import SignIn, register
from agents.oauth.token_endpoint import http_client

REDIRECT = "http://localhost:8765/callback"


async def sign_in(hosted, vault, **changes):
    async with http_client() as http:
        authority = await discover(http, hosted.url)
        flow = SignIn(authority, await register(http, authority, REDIRECT, authority.scope), REDIRECT)
    grant = await flow.finish(httpx.URL(await hosted.approve(flow.address)).params)
    vault.ensure_key()
    await vault.write(hosted.url, grant.model_copy(update=changes))
    return grant
