"""What one command gets beyond its workspace and the system: read-only folders, and variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

SEPARATORS = {"PATH": ":", "PYTHONPATH": ":", "PYTEST_ADDOPTS": " "}
"""These variables are lists, so a second value is added to the first."""


@dataclass(frozen=True)
class CommandEnvironment:
    folders: Mapping[str, Path] = field(default_factory=dict)
    """Each path in the sandbox, such as `/opt/git`, with the host's folder that is seen there."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Paths in them are the sandbox's. A backend that cannot mount translates them."""
    warning: str = ""
    """What it lacks. The command's result and its receipt end with this."""

    def __or__(self, other: "CommandEnvironment") -> "CommandEnvironment":
        return CommandEnvironment(
            {**self.folders, **other.folders},
            merge_variables(self.variables, other.variables),
            self.warning or other.warning,
        )


PLAIN = CommandEnvironment()


def merge_variables(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """Where both have a variable the first wins, and in a list it comes first."""
    merged = {**second, **first}
    for name in SEPARATORS.keys() & first.keys() & second.keys():
        merged[name] = SEPARATORS[name].join([first[name], second[name]])
    return merged
