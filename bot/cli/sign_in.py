"""The conversation of `threadcrew connect`."""

import os
from contextlib import suppress
from dataclasses import dataclass, field

import click
import httpx

from agents.catalogue import read_souls
from agents.oauth.discovery import Authority, discover
from agents.oauth.grant import Client, Grant
from agents.oauth.sign_in import SignIn, register, secret_method
from agents.oauth.token_endpoint import http_client
from agents.oauth.vault import KEY_VARIABLE, Vault, WrongKey
from agents.seam import SetupError
from agents.souls.problems import unknown
from bot.cli.redirect import RedirectListener, open_browser
from bot.settings import Settings

REGISTERED_PORT = 8765
"""An app that is registered by hand needs a redirect address that does not change."""


@dataclass(frozen=True)
class Choices:
    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    scope: str = ""
    port: int | None = None
    browser: bool = True


def find_server(
    settings: Settings, name: str | None, soul: str | None, *, to_remove: bool
) -> tuple[str, str]:
    """Give the name and the URL of the server that the operator means."""
    souls = read_souls(settings.souls)
    if soul and soul not in souls:
        raise SetupError(unknown("soul", soul, souls))
    entries = [
        (each.name, server, entry)
        for each in souls.values()
        for server, entry in each.mcp.items()
        if soul in (None, each.name)
    ]
    if not name:
        hosted = sorted({server for _, server, entry in entries if entry.may_sign_in})
        if not hosted:
            raise SetupError("No MCP server needs a sign-in. Add one with a `url` under `mcp` in a SOUL.md.")
        if len(hosted) > 1 or to_remove:
            raise SetupError(f"Name the server: {', '.join(hosted)}.")
        [name] = hosted
    name = name.lower()
    named = {owner: entry for owner, server, entry in entries if server == name}
    if not named:
        raise SetupError(unknown("MCP server", name, {server for _, server, _ in entries}))
    urls = {
        owner: str(entry.filled_in(os.environ).url) for owner, entry in named.items() if entry.may_sign_in
    }
    if not urls:
        raise SetupError(f"{name} has a `command` or its own `Authorization` header, so it uses no sign-in.")
    if len(set(urls.values())) > 1:
        raise SetupError(f"Several servers are named {name}. Add --soul with one of: {', '.join(urls)}.")
    return name, next(iter(urls.values()))


async def sign_in(name: str, url: str, vault: Vault, settings: Settings, choices: Choices) -> None:
    if settings.dyno and not settings.grant_key:
        raise SetupError(
            f"This host's disk is wiped at each restart (DYNO is set). Set {KEY_VARIABLE} first."
        )
    vault.ensure_key()
    earlier = None
    with suppress(WrongKey):
        earlier = await vault.read(url)
    try:
        grant = await _new_grant(url, choices, earlier.grant if earlier else None)
    except SetupError as error:
        raise SetupError(f"Not signed in to {name}: {error}.") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error) or type(error).__name__
        raise SetupError(f"{name} cannot be reached ({cause}). Check its `url`.") from error
    await vault.write(url, grant)
    click.echo(
        f"Signed in to {name}. A running bot uses this within seconds, for everyone who may use its soul."
    )
    if grant.expires_at and not grant.refresh_token:
        click.echo("It gave no refresh token, so you will have to sign in again when this one expires.")
    if settings.postgres_uri and not settings.grant_key:
        click.echo(
            f"Workers on other machines need the key: set {KEY_VARIABLE} to what {vault.key_file} holds."
        )


async def _new_grant(url: str, choices: Choices, earlier: Grant | None) -> Grant:
    async with http_client() as http:
        authority = await discover(http, url)
        # A secret is only ever sent to the server that it was given for.
        if earlier and earlier.token_endpoint != str(authority.metadata.token_endpoint):
            earlier = None
        scope = choices.scope or (earlier.chosen_scope if earlier else "")
        client = _registered_client(authority, choices, earlier)
        async with RedirectListener(client.port if client else choices.port or 0) as listener:
            client = client or await register(http, authority, listener.address, scope or authority.scope)
            flow = SignIn(authority, client, listener.address, scope)
            click.echo(f"Open this address in a browser, and sign in:\n\n{flow.address}\n")
            click.echo(
                "If the browser is on another machine, it ends at a page on localhost that does not load.\n"
                "Paste that page's address here, and press Enter."
            )
            if choices.browser:
                open_browser(flow.address)
            return await flow.finish(await listener.wait(flow.is_answered_by))


def _registered_client(authority: Authority, choices: Choices, earlier: Grant | None) -> Client | None:
    """Give the app that the operator registered, whether it is named now or was at the last sign-in."""
    if choices.client_id:
        return Client(
            id=choices.client_id,
            secret=choices.client_secret,
            auth_method=secret_method(authority.metadata) if choices.client_secret else "none",
            port=choices.port or REGISTERED_PORT,
        )
    if earlier and earlier.client.port:
        return earlier.client.model_copy(update={"port": choices.port or earlier.client.port})
    return None
