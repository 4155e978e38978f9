"""Who may find what. The rule goes by everyone who can see the answer, and never only by who asked."""

from dataclasses import dataclass

from bot.platforms.history import Channel


@dataclass(frozen=True)
class Audience:
    """Those who will read an answer."""

    channel: str = ""
    """The channel or private thread in which it is given. Empty in a DM."""
    workspaces: frozenset[str] = frozenset()
    """The workspaces of which each of them is a full member. One guest or outsider leaves none."""
    private_channels: frozenset[str] = frozenset()
    """The other private channels that each of them can read. That is known only of a DM's one person."""


def may_draw_on(audience: Audience, source: Channel) -> bool:
    if source.id == audience.channel:
        return True
    if source.workspace not in audience.workspaces:
        return False
    return not source.private or source.id in audience.private_channels
