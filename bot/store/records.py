"""The JSON in which messages, places and questions are stored."""

import json

from pydantic import TypeAdapter

from agents.seam import Question
from bot.platforms.interface import Message, Place

MESSAGE = TypeAdapter(Message)
PLACE = TypeAdapter(Place)
QUESTION = TypeAdapter(Question)


def to_json(record: Message | Place | Question) -> str:
    """Unlike pydantic's writer, this one takes half a surrogate pair, which the database then replaces."""
    return json.dumps(record, default=vars, ensure_ascii=False, separators=(",", ":"))
