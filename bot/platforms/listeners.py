"""Calls that a listener written against the earlier `Listener` does not have."""

from bot.platforms.interface import Listener, Message, Reaction


async def report_edit(listener: Listener, message: Message) -> None:
    if hasattr(listener, "edited"):
        await listener.edited(message)


async def report_reaction(listener: Listener, reaction: Reaction) -> None:
    if hasattr(listener, "reacted"):
        await listener.reacted(reaction)
