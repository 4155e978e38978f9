"""`threadcrew index`."""

from typing import TYPE_CHECKING

import click

from bot.cli.output import Safe, table
from bot.cli.storage import on_database

if TYPE_CHECKING:
    from bot.database.interface import Database
    from bot.settings import Settings


@click.command()
def index() -> None:
    """Show how far the chat index reaches in each channel."""

    async def show(database: "Database", settings: "Settings") -> None:
        from bot.index.scope import IndexScope
        from bot.index.status import read_status, summarise

        safe, scope = Safe(), IndexScope.of(settings)
        channels = await read_status(database, scope)
        rows = [
            [
                safe(f"#{each.coverage.name}"),
                safe(each.coverage.channel),
                f"{each.messages:,}",
                each.reach,
                safe(each.state),
            ]
            for each in channels
        ]
        if rows:
            click.echo(table(["Channel", "ID", ">Messages", "Back to (UTC)", "State"], rows))
        click.echo(f"Index: {summarise(channels, scope)}.")
        if rows and not scope.enabled:
            click.echo("The next `threadcrew run` erases these messages.")
        elif rows and not any(each.coverage.current for each in channels):
            click.echo("No worker is listening. The next `threadcrew run` reads what was said meanwhile.")

    on_database(show)
