"""The values that a `ToolContext` holds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Person:
    """The person for whom the team is working."""

    id: str
    """`platform:id`, such as `slack:U024BE7LH`. Decide rights by this, since people choose their own names."""
    name: str
    admin: bool = False
    guest: bool = False
    """A guest, or a member of another organisation."""
    groups: frozenset[str] = frozenset()
    """The ids of their Slack user groups or Discord roles."""
    timezone: str = "UTC"


@dataclass(frozen=True)
class Place:
    """Where the answer will be read."""

    id: str
    """The channel's id on its platform, or `terminal`."""
    name: str
    """The channel's name with its `#`, or `terminal`. It is empty for a DM, and if the platform does not say."""
    link: str = ""
    """The thread's permalink, where the platform has one."""
    private: bool = False
    """A DM, a private channel or the terminal."""
    shared: bool = False
    """Guests or outsiders may read here, or that cannot be ruled out."""


@dataclass(frozen=True)
class Source:
    """A page or a record that the answer may cite."""

    url: str
    title: str
    text: str
