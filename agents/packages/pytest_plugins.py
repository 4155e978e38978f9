"""Finds the pytest plugins that came with the bot, which have no place in a project's tests."""

import site
from collections.abc import Collection
from pathlib import Path

from packaging.utils import canonicalize_name

from agents.packages.unpack import read_entry_points


def bot_plugins(operator_folder: Path | None, operator_packages: Collection[str]) -> set[str]:
    """Name the plugins of the bot's environment, less those that the operator listed for the sandbox."""
    listed = set(map(canonicalize_name, operator_packages))
    found = {plugin for folder in site.getsitepackages() for plugin in _plugins(Path(folder), listed)}
    return found - _plugins(operator_folder, ()) if operator_folder else found


def _plugins(folder: Path, skipped: Collection[str]) -> set[str]:
    return {
        plugin
        for listing in folder.glob("*-info/entry_points.txt")
        if b"[pytest11]" in listing.read_bytes()
        and canonicalize_name(listing.parent.name.partition("-")[0]) not in skipped
        for plugin in read_entry_points(listing).get("pytest11", {})
    }
