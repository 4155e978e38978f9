"""`threadcrew forget`."""

from typing import TYPE_CHECKING

import click

from bot.cli.output import Safe, counted
from bot.cli.storage import on_database

if TYPE_CHECKING:
    from bot.database.interface import Database
    from bot.settings import Settings


@click.command()
@click.option("--thread", metavar="ID", help="A thread, from `threadcrew threads`.")
@click.option("--person", metavar="ID", help="A person, with every thread that they spoke in.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def forget(thread: str | None, person: str | None, yes: bool) -> None:
    """Erase a thread or a person, for good.

    Messages, checkpoints, evidence, files, memories, schedules and the chat index's copies go.
    Posts in Slack and Discord stay.
    """
    if (thread is None) == (person is None):
        raise click.UsageError("Give either --thread or --person.")

    async def forgetting(database: "Database", settings: "Settings") -> None:
        from bot.database.connect import open_storage
        from bot.store.eraser import Eraser, threads_of
        from bot.store.reports import person_named, thread_named
        from bot.store.stopper import ThreadStopper

        if person is None:
            threads = [await thread_named(database, thread or "")]
            what = Safe()(f"the thread {threads[0].place.key}")
        else:
            known = await person_named(database, person)
            threads = await threads_of(database, known)
            what = Safe()(f"{known} and the {counted(len(threads), 'thread')} that they spoke in")
        if not yes:
            click.confirm(f"Erase {what}? This cannot be undone.", abort=True, err=True)

        async with open_storage(database) as storage:
            eraser, stopper = Eraser(database, storage, settings.home), ThreadStopper(database, settings)
            if person is None:
                await stopper.stop(threads[0])
                # Read again, since "new" may have added a conversation while the question was open.
                await eraser.erase_thread(await thread_named(database, threads[0].key))
            else:
                await eraser.erase_person(known, stopper.stop)
        await database.scrub()
        click.echo(f"Erased {what}.")

    on_database(forgetting)
