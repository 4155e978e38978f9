"""`threadcrew souls`. None of these needs a model, a database or the network."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from agents.souls.soul import Soul


def _folder() -> Path:
    from bot.settings import load_settings

    return load_settings().souls


def _team(folder: Path) -> "dict[str, Soul]":
    from agents.catalogue import read_souls

    return read_souls(folder)


def _is_own(soul: "Soul") -> bool:
    """A built-in soul lies beside threadcrew's source: this installation's, or that of a clone."""
    from agents.souls.loader import BUILT_IN, BUILT_IN_NAMES

    folder = soul.folder.parent.resolve()
    beside_source = folder.name == BUILT_IN.name and (folder.parent / "agents/souls").is_dir()
    return not (beside_source and soul.name in BUILT_IN_NAMES)


@click.group()
def souls() -> None:
    """Work on the team."""


@souls.command()
@click.argument("name")
@click.option(
    "--pattern",
    metavar="P",
    help="Make a group: supervisor, router, workers, relay, handoffs, debate or report.",
)
def new(name: str, pattern: str | None) -> None:
    """Write a working soul, and the members of a group.

    The NAME of a built-in soul gives a copy of it to edit. No file is ever overwritten.
    """
    from agents.catalogue import VOCABULARY
    from agents.souls.scaffold import write_soul

    for path in write_soul(_folder(), name, pattern and pattern.lower(), VOCABULARY):
        click.echo(path)
    click.echo("Edit the description, which tells the orchestrator when to use it.", err=True)


@souls.command("list")
def list_souls() -> None:
    """Show the team."""
    from agents.definitions import read_definitions
    from bot.settings import load_settings

    found = read_definitions(load_settings().team)
    for soul in sorted(found.souls.values(), key=lambda soul: (soul.internal, soul.name)):
        led = [id for id, file in found.channels.items() if file.lead == soul.name]
        traits = ["yours" if _is_own(soul) else "built-in", *["internal"] * soul.internal]
        click.echo(f"{click.style(soul.name, bold=True)} ({', '.join(traits)})")
        click.echo(f"  {' '.join(soul.description.split())}")
        details = {
            soul.pattern: soul.members,
            "model": [model for model in (soul.model, *soul.fallbacks) if model],
            "tools": [*soul.tools, *(f"{server} (MCP)" for server in soul.mcp)],
            "leads": list(dict.fromkeys([*soul.channels, *led])),
            "open to": soul.allow,
        }
        for title, names in details.items():
            if names:
                click.echo(f"  {title}: {', '.join(names)}")


@souls.command()
def graph() -> None:
    """Print who hands work to whom, as Mermaid."""
    from agents.souls.roster import mermaid

    click.echo(mermaid(_team(_folder())))


@souls.command()
def check() -> None:
    """List every fault in the souls' and the channels' files. The exit code is 1 if there is one."""
    from agents.definitions import read_definitions
    from agents.souls.problems import described
    from bot.cli.output import counted
    from bot.settings import load_settings

    settings = load_settings()
    found, folder = read_definitions(settings.team), settings.souls
    for warning in described(found.problems.warnings):
        click.echo(f"warning: {warning}", err=True)
    own = sum(map(_is_own, found.souls.values()))
    where = f"{own} of them yours, in {folder}"
    if not folder.exists():
        where = f"none of them yours: there is no {folder}"
    click.echo(f"No faults in {len(found.souls)} souls, {where}.")
    if files := {file.path for file in found.channels.values()}:
        click.echo(f"No faults in {counted(len(files), 'channel file')}, in {settings.channels}.")
    elif "channels" in settings.model_fields_set:
        click.echo(f"There is no channel file in {settings.channels}.")
