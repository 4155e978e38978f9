"""The link that adds the bot to a server."""

import base64
from contextlib import suppress

PERMISSIONS = {
    "add_reactions": 1 << 6,
    "view_channel": 1 << 10,
    "send_messages": 1 << 11,
    "embed_links": 1 << 14,
    "attach_files": 1 << 15,
    "read_message_history": 1 << 16,
    "create_public_threads": 1 << 35,
    "send_messages_in_threads": 1 << 38,
}


def invite_link(token: str) -> str:
    """A bot token begins with the application's id, in base64."""
    pieces = token.strip().split(".")
    with suppress(ValueError):
        application = base64.urlsafe_b64decode(pieces[0] + "==")
        if len(pieces) == 3 and all(pieces) and application.isdigit():
            return link_for(int(application))
    raise ValueError(
        "That is not a Discord bot token, which has three parts joined by dots. "
        "Copy it from Bot > Reset Token in the Developer Portal."
    )


def link_for(application: int) -> str:
    return (
        f"https://discord.com/oauth2/authorize?client_id={application}"
        f"&scope=bot+applications.commands&permissions={sum(PERMISSIONS.values())}"
    )
