"""The `threadcrew` command. Each command imports what it needs when it runs, so that `--help` is quick."""

from typing import Any

import click

from agents.seam import SetupError
from bot.cli import connect, evaluation, feedback, forget, index, serve, setup, souls, threads, usage


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            import os

            from agents.redaction import Redactor

            click.echo(Redactor(os.environ)(str(error)), err=True)
            ctx.exit(1)
        except Exception as error:
            from bot.database.disk import disk_fault, explained

            if not (fault := disk_fault(error)):
                raise
            click.echo(explained(fault, getattr(error, "filename", None) or "A file"), err=True)
            ctx.exit(1)


@click.group(
    cls=Commands,
    commands=[
        setup.init,
        setup.doctor,
        serve.run,
        serve.chat,
        souls.souls,
        connect.connect,
        evaluation.evaluate,
        threads.threads,
        usage.usage,
        feedback.feedback,
        index.index,
        forget.forget,
    ],
)
@click.version_option(package_name="threadcrew")
def main() -> None:
    """A team of AI agents for Slack, Discord and the terminal."""
