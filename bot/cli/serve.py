"""`threadcrew run` and `threadcrew chat`."""

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agents.seam import SetupError

if TYPE_CHECKING:
    from agents.definitions import Definitions
    from bot.settings import Settings

COLLECT_AFTER_OBJECTS = 500_000
"""Imports make many objects and little garbage, so the collector would only slow the start."""


def _configuration(*, quiet: bool) -> tuple["Settings", "Definitions"]:
    """Checked before the slow imports, so that a wrong setting or file is told at once."""
    from agents.definitions import read_for_start_up
    from bot.cli.prompts import ask_for_model
    from bot.logs import start_logging
    from bot.settings import load_settings, save_settings

    settings = load_settings()
    if "souls" in settings.model_fields_set and not settings.souls.is_dir():
        click.echo(
            f"THREADCREW_SOULS: {settings.souls} is not a folder, so only the built-in souls work.", err=True
        )
    definitions = read_for_start_up(settings.team)
    souls = definitions.souls.values()
    if not settings.team.models.configured and sys.stdin.isatty() and sys.stderr.isatty():
        save_settings(ask_for_model())
        settings = load_settings()
    for name in {name for soul in souls if not soul.pattern for name in (soul.model, *soul.fallbacks)}:
        settings.team.models.resolve(name)
    start_logging(settings.log_level, quiet=quiet)
    return settings, definitions


@click.command()
@click.option("--or-chat", is_flag=True, help="With no chat token, open the terminal chat.")
@click.pass_context
def run(context: click.Context, or_chat: bool) -> None:
    """Serve each platform whose tokens are set."""
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    import asyncio

    from bot.platforms.enabled import chosen_platforms

    settings, definitions = _configuration(quiet=False)
    if not (platforms := chosen_platforms(settings)):
        if or_chat:
            context.invoke(chat)
            return
        raise SetupError(
            "No chat token is set. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_BOT_TOKEN "
            "(`threadcrew init` helps), or talk here with `threadcrew chat`."
        )
    from bot.database.interface import StartAgain
    from bot.engine.start_up import run_worker

    try:
        asyncio.run(run_worker(settings, platforms, definitions.channel_rules))
    except StartAgain as reason:
        click.echo(f"{reason} It starts afresh.", err=True)
        os.execv(sys.executable, sys.orig_argv)


@click.command()
@click.option(
    "--thread", default="main", show_default=True, metavar="NAME", help="The conversation to go on with."
)
@click.option(
    "--file",
    "files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Attach a file.",
)
@click.argument("message", nargs=-1)
def chat(thread: str, files: tuple[Path, ...], message: tuple[str, ...]) -> None:
    """Talk to the team in the terminal.

    With a MESSAGE, one turn: the answer goes to stdout and progress to stderr. The exit code is 1 if it failed.
    """
    import asyncio

    if not thread.strip() or "#" in thread or not thread.isprintable():
        raise click.BadParameter("give a name with no # and no control character", param_hint="--thread")
    if message and not "".join(message).strip() and not files:
        raise click.BadParameter("it is empty", param_hint="MESSAGE")
    settings, _ = _configuration(quiet=True)
    from bot.cli.session import talk

    sys.exit(0 if asyncio.run(talk(settings, thread, " ".join(message) if message else None, files)) else 1)
