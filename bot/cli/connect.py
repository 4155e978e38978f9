"""`threadcrew connect`."""

from typing import TYPE_CHECKING

import click

from bot.cli.storage import on_database

if TYPE_CHECKING:
    from bot.database.interface import Database
    from bot.settings import Settings


@click.command()
@click.argument("server", required=False)
@click.option("--soul", help="The soul whose server it is, if several have one of that name.")
@click.option("--client-id", help="The id of an app that you registered with the server's maker.")
@click.option("--client-secret", "with_secret", is_flag=True, help="Ask for that app's secret.")
@click.option("--scope", default="", help="The scopes to ask for, in place of those that the server names.")
@click.option("--port", type=click.IntRange(1, 65535), help="The port in http://localhost:PORT/callback.")
@click.option("--no-browser", is_flag=True, help="Only print the address to open.")
@click.option("--remove", is_flag=True, help="Delete the stored sign-in.")
def connect(
    server: str | None,
    soul: str | None,
    client_id: str | None,
    with_secret: bool,
    scope: str,
    port: int | None,
    no_browser: bool,
    remove: bool,
) -> None:
    """Sign in to a hosted MCP server, for every worker. SERVER is its name under `mcp` in a SOUL.md."""
    if with_secret and not client_id:
        raise click.UsageError("--client-secret goes with --client-id.")
    secret = click.prompt("Client secret", hide_input=True).strip() if with_secret else ""

    async def run(database: "Database", settings: "Settings") -> None:
        import os

        from agents.oauth.vault import Vault
        from bot.cli.sign_in import Choices, find_server, sign_in
        from bot.store.grants import StoredGrants

        vault = Vault(StoredGrants(database), os.environ, settings.home)
        name, url = find_server(settings, server, soul, to_remove=remove)
        if not remove:
            scopes = " ".join(scope.replace(",", " ").split())
            choices = Choices((client_id or "").strip(), secret, scopes, port, browser=not no_browser)
            await sign_in(name, url, vault, settings, choices)
        elif await vault.remove(url):
            await database.scrub()
            click.echo(
                f"The sign-in to {name} is deleted. To revoke it too, use that service's own settings."
            )
        else:
            click.echo(f"There is no sign-in to {name}.")

    on_database(run)
