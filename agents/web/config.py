"""The settings of the web tools."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class WebConfig:
    tavily_key: str | None = field(default=None, repr=False)
    tavily_url: str | None = None
    fetch_allow: tuple[str, ...] = ()
    """Private hosts that `read_page` may reach, each as `host` or `host:port`."""
    fetch_guard: bool = True
    """Where private material has met untrusted text, `read_page` opens only addresses that were given."""
    contact: str | None = None
    """The operator's email address or URL, for the User-Agent."""
