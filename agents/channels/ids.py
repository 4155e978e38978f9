"""Slack's and Discord's ids, from the forms in which people paste them."""

import re
from dataclasses import dataclass

_DISCORD_STEPS = "in Discord, turn on Settings > Advanced > Developer Mode, then right-click"
_PLATFORM = r"(?:(?:slack|discord):)?"
_DISCORD = r"https?://(?:\w+\.)?discord(?:app)?\.com"
_SLACK = r"https?://(?:[\w-]+\.)*slack\.com"
_REST = r"(?:[/?#]\S*)?"


@dataclass(frozen=True)
class IdKind:
    noun: str
    slack_id: str
    """The pattern of its Slack ids. Discord's are all digits."""
    wrappers: tuple[str, ...]
    """The patterns of mentions and links, each with the id as its one group."""
    where: str

    def parse(self, text: str) -> str:
        """Give the bare id, or raise a `ValueError` that says where to find it."""
        text = text.strip()
        matches = (re.fullmatch(wrapper, text) for wrapper in (*self.wrappers, _PLATFORM + r"(\w+)"))
        found = next((match[1] for match in matches if match), "")
        # Slack's ids are upper case and its channels' names lower case, so only a full-length id may be either.
        if re.fullmatch(r"[a-z]0[a-z0-9]{7,10}", found):
            found = found.upper()
        if re.fullmatch(rf"{self.slack_id}|[0-9]+", found):
            return found
        if re.fullmatch(r"[0-9][.,][0-9]+[eE]\+?[0-9]+", text):
            raise ValueError(f"`{text}` has been rounded as a number; copy the {self.noun}'s id again")
        raise ValueError(f"give the id of the {self.noun}, not `{text[:80]}`: {self.where}")


CHANNEL = IdKind(
    "channel",
    r"[CD][A-Z0-9]+|G(?=.*[0-9])[A-Z0-9]+",
    (
        r"<#(\w+)(?:\|[^>]*)?>",
        rf"<?{_SLACK}/(?:archives|messages|client/\w+)/(\w+){_REST}>?",
        rf"<?{_DISCORD}/channels/[\w@]+/(\d+){_REST}>?",
    ),
    "in Slack, click the channel's name, and the id (such as C024BE91L) is at the foot of About; "
    f"{_DISCORD_STEPS} the channel and choose Copy Channel ID. A link to the channel will do too",
)
_MENTIONS = (
    r"<@!?(\w+)(?:\|[^>]*)?>",
    rf"{_SLACK}/(?:team|services)/(\w+){_REST}",
    rf"{_DISCORD}/users/(\d+)/?",
)
PERSON = IdKind(
    "person",
    r"U[A-Z0-9]+|W(?=.*[0-9])[A-Z0-9]+",
    _MENTIONS,
    "in Slack, open their profile, then ⋮ > Copy member ID (such as U024BE7LH); "
    f"{_DISCORD_STEPS} them and choose Copy User ID",
)
APPROVER = IdKind(
    "person, user group or role",
    r"[UWS][A-Z0-9]+",
    (*_MENTIONS, r"<@&(\d+)>", r"<!subteam\^(\w+)(?:\|[^>]*)?>"),
    "in Slack, open the profile or the user group, then ⋮ > Copy member ID or Copy group ID; "
    f"{_DISCORD_STEPS} the person or the role and choose Copy ID",
)
BOT = IdKind(
    "bot",
    r"[BU][A-Z0-9]+|W(?=.*[0-9])[A-Z0-9]+",
    _MENTIONS,
    "in Slack, click its name on one of its posts, and copy its member id (U…) from About, or its bot id (B…) "
    f"from the address of its page; {_DISCORD_STEPS} its name and choose Copy User ID",
)


def platform_of(id: str) -> str:
    return "Discord" if id.isdigit() else "Slack"
