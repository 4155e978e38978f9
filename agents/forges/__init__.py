"""The services that host repositories. A new one is a module here with a `connect`, and its name in `FORGES`."""

from importlib import import_module

from agents.forges.interface import Forge

FORGES = ("github", "gitea")


def open_forge(kind: str, url: str, token: str) -> Forge:
    """Give the forge's side of the repository at this web address. No request is made, and none needs closing."""
    forge: Forge = import_module(f"agents.forges.{kind}").connect(url, token)
    return forge
