"""Which channels the settings let into the index, and how far back."""

import time
from dataclasses import dataclass

from bot.platforms.history import Channel
from bot.settings import Settings

DAY = 24 * 3600


@dataclass(frozen=True)
class IndexScope:
    enabled: bool = True
    days: float = 365
    channel_lists: tuple[tuple[str, ...], ...] = ()
    """A channel must be on each of these lists."""
    discord_servers: tuple[str, ...] = ()
    model: str | None = None
    """The embedding model, for search by meaning."""
    requests: float | None = None
    """The backfill's requests a minute, if not the platform's default."""

    @classmethod
    def of(cls, settings: Settings) -> "IndexScope":
        chosen = () if settings.index in (("on",), ("off",)) else settings.index
        return cls(
            enabled=settings.index != ("off",),
            days=min(settings.index_days, settings.retention_days or settings.index_days),
            channel_lists=tuple(ids for ids in (chosen, settings.allow_channels) if ids),
            discord_servers=settings.allow_servers,
            model=settings.index_model,
            requests=settings.index_requests,
        )

    @property
    def horizon(self) -> float:
        """The time of the oldest message that may be held."""
        return max(time.time() - self.days * DAY, 0)

    def covers_all(self, platform: str) -> bool:
        return (
            self.enabled and not self.channel_lists and not (platform == "discord" and self.discord_servers)
        )

    def covers(self, channel: Channel) -> bool:
        """Say whether a channel is indexed. A private thread goes by the channel that it lies in."""
        servers = self.discord_servers if channel.platform == "discord" else ()
        if not self.enabled or (servers and channel.workspace not in servers):
            return False
        return all(channel.id in ids or channel.parent in ids for ids in self.channel_lists)
