"""The `threadcrew` command. Each command imports what it needs when it runs, so that `--help` is quick."""

from typing import Any

import click

from agents.seam import SetupError
from bot.cli import evaluation, forget, index, reports, serve, setup, souls


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            import os

            from agents.redaction import Redactor

            click.echo(Redactor(os.environ)(str(error)), err=True)
            ctx.exit(1)


@click.group(
    cls=Commands,
    commands=[
        setup.init,
        setup.doctor,
        serve.run,
        serve.chat,
        souls.souls,
        evaluation.evaluate,
        reports.threads,
        reports.usage,
        index.index,
        forget.forget,
    ],
)
@click.version_option(package_name="threadcrew")
def main() -> None:
    """A team of AI agents for Slack, Discord and the terminal."""
