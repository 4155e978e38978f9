"""A platform's chat history, in memory."""

from bot.index.indexer import Indexer
from bot.index.scope import IndexScope
from bot.index.store import ChatIndex
from bot.platforms.history import Channel, Page

PAGE = 2


class MemoryHistory:
    def __init__(self, *messages):
        self.messages = list(messages)
        self.joined = {each.channel for each in messages}
        self.requests = []
        self.faults = {}
        self.while_answering = None

    async def channels(self):
        return [await self.channel(id) for id in sorted(self.joined)]

    async def channel(self, id):
        return Channel("slack", "T1", id, f"name-{id}") if id in self.joined else None

    async def page(self, channel, cursor="", *, since, until, lookback):
        self.requests.append((channel, cursor))
        if channel in self.faults:
            raise self.faults[channel]
        end = float(cursor or until)
        left = [each for each in self.messages if each.channel == channel and since <= each.sent_at < end]
        given = sorted(left, key=lambda each: -each.sent_at)[:PAGE]
        if self.while_answering:
            action, self.while_answering = self.while_answering, None
            await action()
        if len(left) <= PAGE:
            return Page(given, None, since)
        return Page(given, repr(given[-1].sent_at), given[-1].sent_at)


def indexer_of(database, history, answering=lambda: False, **scope):
    index = ChatIndex(database, IndexScope(requests=1e6, **scope))
    return Indexer(database, index, "slack", history, lambda: True, answering)


async def read_all(indexer):
    await indexer.plan()
    while await indexer.backfill.step():
        pass
