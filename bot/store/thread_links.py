"""Finds the stored thread that a link to a Slack or Discord message points into."""

from bot.database.interface import Queries
from bot.platforms.discord import permalinks as discord
from bot.platforms.interface import Place
from bot.platforms.slack import permalinks as slack
from bot.store.threads import Thread


async def thread_linked(database: Queries, link: str) -> Thread | None:
    if linked := slack.parse_permalink("", link):
        room, message, root = linked.channel, linked.id, linked.thread
    elif ids := discord.parse_permalink(link):
        room, message, root = *ids, ""
    else:
        return None

    def holds_it(place: Place) -> bool:
        if place.thread == room:
            return True
        # A DM's own conversation has no thread id. A link to a whole channel names no thread.
        return place.channel == room and bool(message) and place.thread in (root or message, root)

    rows = await database.rows("SELECT * FROM crew_threads WHERE place LIKE ?", f'%"{room}"%')
    threads = [thread for thread in map(Thread.from_row, rows) if holds_it(thread.place)]
    return max(threads, key=lambda thread: bool(thread.place.thread), default=None)
