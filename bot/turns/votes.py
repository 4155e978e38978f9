"""Takes a 👍 or 👎 on an answer as a vote, and takes it back when the reaction goes."""

from bot.database.interface import Queries
from bot.platforms.interface import Reaction, Surface
from bot.store import feedback
from bot.turns.names import NameKeeper


async def store_reaction(database: Queries, surface: Surface, reaction: Reaction) -> None:
    if reaction.emoji not in (feedback.GOOD, feedback.BAD, ""):
        return
    if not reaction.added:
        await database.run(feedback.remove_votes(reaction))
    elif reaction.emoji and (place := await feedback.add_vote(database, reaction)):
        await database.run(*await NameKeeper(surface).changes(place, reaction.person))
