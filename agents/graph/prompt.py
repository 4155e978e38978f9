"""What a model is shown. The parts that change least come first, so that providers can cache them."""

import base64
import json
import mimetypes
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from agents.context import current_job, current_turn
from agents.graph.work import notice, spoken
from agents.seam import ChatLine
from agents.souls.soul import Soul
from agents.storage.memories import Memory

RECENT_CHARACTERS = 12_000
EARLIER_RESULTS = 3
RESULT_CHARACTERS = 4_000
MOST_IMAGES = 4


def clipped(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit * 3 // 4]}\n[… {len(text) - limit:,} characters left out …]\n{text[-limit // 4 :]}"


def transcript(lines: Sequence[ChatLine]) -> str:
    return "\n\n".join(f"{line.name or line.role}: {line.text}" for line in lines)


def _earlier(line: ChatLine) -> AnyMessage:
    if line.role == "summary":
        return HumanMessage(f"Summary of the earlier conversation:\n{line.text}")
    return AIMessage(line.text) if line.role == "team" else spoken(line)


async def compose(
    instructions: str, memories: Sequence[Memory], work: Sequence[AnyMessage]
) -> list[AnyMessage]:
    turn, job = current_turn(), current_job()
    today = datetime.now(ZoneInfo(turn.person.timezone))
    messages: list[AnyMessage] = [SystemMessage(f"{instructions}\n\nToday is {today:%A %Y-%m-%d}.")]
    if known := [f"- (of this {m.owner}) {m.text}" for m in memories if m.soul in ("", job.soul)]:
        messages.append(HumanMessage("Remembered from other threads:\n" + "\n".join(known)))
    if job.lead:
        messages += map(_earlier, await turn.conversation.history())
    return await _with_images([*messages, *work])


async def _with_images(messages: list[AnyMessage]) -> list[AnyMessage]:
    """Put the latest pictures in place of their paths."""
    files, room = current_turn().files, MOST_IMAGES
    for index in reversed(range(len(messages))):
        message = messages[index]
        if not (room and (paths := message.response_metadata.get("images"))):
            continue
        present = await files.listing()
        blocks: list[str | dict[str, object]] = [{"type": "text", "text": str(message.text)}]
        for path in [path for path in paths if path in present][-room:]:
            data = base64.b64encode(await files.read(path)).decode()
            url = f"data:{mimetypes.guess_type(path)[0]};base64,{data}"
            blocks.append({"type": "image_url", "image_url": {"url": url}})
            room -= 1
        messages[index] = HumanMessage(blocks)
    return messages


async def background(soul: Soul) -> list[AnyMessage]:
    """What a specialist knows besides its task: the recent conversation, and its own earlier results."""
    turn = current_turn()
    lines = [*await turn.conversation.history(), *turn.request]
    summary = [line for line in lines if line.role == "summary"]
    recent = transcript([line for line in lines if line.role != "summary"])[-RECENT_CHARACTERS:]
    parts = [transcript(summary), recent]
    for task, result in (await _results(soul)).values():
        parts.append(f"Your earlier task: {task}\nYour result: {result}")
    if not any(parts):
        return []
    message = notice("background", "\n\n".join(["Background, from the thread:", *filter(None, parts)]))
    message.response_metadata["images"] = [path for line in lines for path in line.images]
    return [message]


async def _results(soul: Soul) -> dict[str, list[str]]:
    stored = None if soul.internal else await current_turn().notes.get(f"results:{soul.name}")
    return dict(json.loads(stored or "{}"))


async def keep_result(soul: Soul, job: str, task: str, result: str) -> None:
    """An internal soul is a stage of something larger, and starts each task afresh."""
    if not soul.internal:
        results = await _results(soul) | {job: [clipped(task, 1000), clipped(result, RESULT_CHARACTERS)]}
        latest = dict(list(results.items())[-EARLIER_RESULTS:])
        await current_turn().notes.put(f"results:{soul.name}", json.dumps(latest, ensure_ascii=False))
