"""`threadcrew souls`."""

import click


@click.group()
def souls() -> None:
    """Work on the team."""
