"""What takes the place of the team's chat: the messages of `data/messages.yaml`."""

import re
import time
from collections.abc import Sequence

from agents.evaluation.cases import read_data
from agents.evaluation.own_cases import ChatMessage
from agents.seam import ChatExcerpt, ChatPeriod, ChatPost, ChatRefused

HITS = 4
OWN_HITS = 10
DAY = 86_400
SHORTEST_WORD = 4
STEM_LETTERS = 5


class FixedChat:
    """The seam's `TeamChat`. Everyone may see all of it, and a search goes by words in common."""

    searchable = True

    def __init__(self, own: Sequence[ChatMessage] | None = None) -> None:
        """The messages of one of the operator's own cases take the place of the fixed ones."""
        messages, self._own = read_data("messages"), own is not None
        if own is not None:
            messages = {each.url: {**each.model_dump(), "in": each.channel} for each in own}
        self._posts = [
            ChatPost(
                url,
                f"evaluation:{message['by']}",
                message["by"],
                message["in"],
                time.time() - message["days_ago"] * DAY,
                message["text"],
                thread=message.get("under", url),
                is_reply="under" in message,
                private=False,
            )
            for url, message in messages.items()
        ]
        self._posts.sort(key=lambda post: post.sent_at)

    async def search(
        self, query: str, *, channel: str, author: str, after: float | None, before: float | None
    ) -> ChatExcerpt:
        scores = {
            post: len(_stems(query) & _stems(post.text))
            for post in self._between(after, before)
            if channel.lstrip("#") in ("", post.channel.lstrip("#"))
            if author.lstrip("@").casefold() in ("", post.author_name.casefold())
        }
        # A real search once found a case's own messages, by rules that these are not. So any query finds them.
        hits = [post for post, score in scores.items() if score or self._own]
        return ChatExcerpt(
            sorted(hits, key=scores.__getitem__, reverse=True)[: OWN_HITS if self._own else HITS]
        )

    async def read(self, target: str, *, after: float | None, before: float | None, size: int) -> ChatExcerpt:
        if linked := next((post for post in self._posts if post.url == target.strip("<> ")), None):
            return ChatExcerpt([post for post in self._posts if post.thread == linked.thread], linked=linked)
        channel, until = f"#{target.lstrip('#')}", before or time.time()
        if not any(post.channel == channel for post in self._posts):
            raise ChatRefused("There is no such channel or message, or it cannot be read from here.")
        since = after or until - 7 * DAY
        posts = [post for post in self._between(since, until) if post.channel == channel]
        return ChatExcerpt(posts, period=ChatPeriod(channel, since, until))

    def _between(self, after: float | None, before: float | None) -> list[ChatPost]:
        return [post for post in self._posts if (after or 0) <= post.sent_at <= (before or time.time())]

    async def origins(self) -> Sequence[str]:
        return ()

    async def admit(self, origins: Sequence[str]) -> bool:
        return True

    async def tie_schedule(self, request: str) -> None:
        """No channel here ever becomes private."""


def _stems(text: str) -> set[str]:
    return {word[:STEM_LETTERS] for word in re.findall(r"\w+", text.casefold()) if len(word) >= SHORTEST_WORD}
