"""`threadcrew init` and `threadcrew doctor`."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

import click

from agents.seam import Check, SetupError
from bot.cli.output import Safe, counted

MODEL_SETTINGS = {
    "THREADCREW_MODEL",
    "OPENROUTER_API_KEY",
    "OLLAMA_BASE_URL",
    "OLLAMA_API_KEY",
    "ANTHROPIC_API_KEY",
}


@click.command()
def init() -> None:
    """Ask for a model and chat tokens, and write them to .env.

    Each part is saved as soon as it is complete. Other lines of .env, and parts that you skip, stay as they are.
    """
    from bot.cli import prompts
    from bot.database.disk import disk_fault
    from bot.platforms.discord.invite import invite_link
    from bot.settings import load_settings, read_env_file, save_settings

    exported = {name: value for name, value in os.environ.items() if value}
    known = read_env_file() | exported

    def fill_in(ask: Callable[[], dict[str, str]]) -> None:
        values = ask()
        try:
            save_settings(values)
        except OSError as error:
            fault = disk_fault(error) or f"{error.strerror}. Check its folder and owner"
            raise SetupError(f".env cannot be written: {fault}.") from error
        known.update(values)
        for name, value in values.items():
            if exported.get(name, value) != value:
                click.echo(f"{name} is also set in your shell, which wins over .env. Unset it there.")

    if MODEL_SETTINGS.isdisjoint(known) or click.confirm("A model is set up. Change it?", err=True):
        fill_in(lambda: prompts.ask_for_model(known))
    for part, name, ask in (
        ("Slack", "SLACK_BOT_TOKEN", prompts.ask_for_slack),
        ("Discord", "DISCORD_BOT_TOKEN", prompts.ask_for_discord),
        (
            "Tavily search, in place of public search engines",
            "TAVILY_API_KEY",
            lambda: prompts.ask_for_search(known),
        ),
    ):
        if click.confirm(f"\nChange {part}?" if name in known else f"\nSet up {part}?", err=True):
            fill_in(ask)

    # `doctor` names a token that is not one.
    with suppress(KeyError, ValueError):
        click.echo(f"\nAdd the bot to a Discord server:\n\n{invite_link(known['DISCORD_BOT_TOKEN'])}")
    settings = load_settings()
    settings.team.models.resolve(None)
    command = "run" if settings.slack_bot_token or settings.discord_bot_token else "chat"
    click.echo(f"\nNext: `threadcrew doctor` tries all of this, and `threadcrew {command}` starts the team.")


@click.command()
@click.option(
    "--seconds",
    default=60,
    show_default=True,
    type=click.IntRange(1, 3600),
    help="How long to wait for each part.",
)
def doctor(seconds: int) -> None:
    """Try each part of the set-up, and say how to fix what fails.

    It takes each model through two steps with its souls' tools, and searches once. The exit code is 1 if
    anything is wrong. A warning names a feature that is off, and is no fault.
    """
    import asyncio

    from bot.doctor.settings import usable_settings
    from bot.logs import start_logging

    found = usable_settings()
    safe = Safe()
    start_logging("error", quiet=True)
    from bot.doctor.parts import examine

    async def report() -> list[Check]:
        checks = []
        async for check in examine(found, seconds):
            detail = "\n      ".join(map(safe, check.detail.splitlines()))
            click.echo(f"{_mark(check)}  {safe(check.name)}: {detail}")
            checks.append(check)
        return checks

    checks = asyncio.run(report())
    if faults := [check for check in checks if not check.ok]:
        click.echo(f"\n{counted(len(faults), 'thing')} to fix.")
        sys.exit(1)
    warnings = [check for check in checks if check.warning]
    click.echo(f"\nIt works, with {counted(len(warnings), 'warning')}." if warnings else "\nAll is well.")


def _mark(check: Check) -> str:
    if not check.ok:
        return click.style("FAIL", "red", bold=True)
    return click.style("warn", "yellow") if check.warning else click.style("ok  ", "green")
