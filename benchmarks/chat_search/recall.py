"""How many of the messages that answer a question a search for its words returns.

Each line of the data is a conversation: `messages` (id, author, at, text) and `questions` (question, evidence).
Each conversation is one channel, searched alone. The ranking was fitted on each one's odd questions.
"""

import json
import re
import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Any

from agents.seam import ChatPost
from agents.tools.chat_text import search_result
from bot.database.interface import Database
from bot.index.scope import IndexScope
from bot.index.store import ChatIndex
from bot.platforms.history import ChatMessage

Finder = Callable[[str], Awaitable[Sequence[ChatMessage]]]
HITS = 60


def messages_of(conversation: dict[str, Any]) -> list[ChatMessage]:
    """The permalinks are as long as Slack's."""
    channel, messages = f"C{conversation['id']:0>10}", []
    for number, each in enumerate(conversation["messages"]):
        at = datetime.fromisoformat(each["at"]).timestamp()
        link = f"https://example-team.slack.com/archives/{channel}/p{at:.0f}{number:06}"
        id, author = each["id"], each["author"]
        messages.append(
            ChatMessage("slack", "T1", channel, id, id, f"U{author}", author, each["text"], at, link)
        )
    return messages


def baseline(messages: Sequence[ChatMessage]) -> Finder:
    """FTS5's BM25 with stemming, on author and text, with two neighbours on each side at weight 0.4."""
    table = sqlite3.connect(":memory:")
    table.execute("CREATE VIRTUAL TABLE chat USING fts5(own, around, tokenize = porter)")
    texts = [f"{each.author_name} {each.text}" for each in messages]
    for n, text in enumerate(texts):
        around = " ".join(texts[max(n - 2, 0) : n] + texts[n + 1 : n + 3])
        table.execute("INSERT INTO chat (rowid, own, around) VALUES (?, ?, ?)", (n, text, around))

    async def find(question: str) -> list[ChatMessage]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        best = "SELECT rowid FROM chat WHERE chat MATCH ? ORDER BY bm25(chat, 1, 0.4) LIMIT ?"
        return [messages[n] for [n] in table.execute(best, (words, HITS))]

    return find


async def indexed(database: Database, messages: Sequence[ChatMessage], model: str | None) -> Finder:
    index = ChatIndex(database, IndexScope(days=36_500, model=model))
    await index.put(messages)
    if index.embedding:
        await index.embedding.load()
        while await index.embedding.embed_some(database):
            pass

    async def find(question: str) -> list[ChatMessage]:
        return [
            hit.message for hit in await index.search(question, "slack", [messages[0].channel], limit=HITS)
        ]

    return find


async def recall_of(find: Finder, question: dict[str, Any]) -> tuple[float, float]:
    """Return the recall in the first 10, and in all that the tool's result has room for."""
    found = await find(question["question"])
    posts = [ChatPost(m.permalink, m.author, m.author_name, "#general", m.sent_at, m.text) for m in found]
    ids = {message.permalink: message.id for message in found}
    shown = [ids[post.url] for post in search_result(question["question"], posts)[1]]
    wanted = set(question["evidence"])
    return len(wanted.intersection(shown[:10])) / len(wanted), len(wanted.intersection(shown)) / len(wanted)


async def measure(
    database: Database | None, data: Path, half: str, model: str | None = None
) -> tuple[float, float]:
    """With no database, measure the baseline."""
    results = []
    for line in data.read_text(encoding="utf-8-sig").split("\n"):
        if not line.strip():
            continue
        conversation = json.loads(line)
        messages = messages_of(conversation)
        find = await indexed(database, messages, model) if database else baseline(messages)
        questions = conversation["questions"]
        chosen = {"odd": questions[::2], "even": questions[1::2], "all": questions}[half]
        results += [await recall_of(find, question) for question in chosen]
    return mean(first for first, _ in results), mean(whole for _, whole in results)
