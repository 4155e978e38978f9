"""What a model is shown. The parts that change least come first, so that providers can cache them."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NotRequired, TypedDict
from zoneinfo import ZoneInfo

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from agents.channels import channel_instructions
from agents.context import current_job, current_turn
from agents.graph.occasion import refreshed, time_line
from agents.graph.pictures import with_pictures
from agents.graph.work import notice, spoken
from agents.seam import ChatLine
from agents.souls.soul import Soul
from agents.storage.memories import Memory

RECENT_CHARACTERS = 12_000
EARLIER_RESULTS = 3
RESULT_CHARACTERS = 4_000
TRUNCATED_CHARACTERS = 1_500
IN_A_THREAD = "Messages from people start with their name."


class Frame(TypedDict):
    """What surrounds a job's own messages. It is fixed at the job's start and checkpointed with it.

    So each request extends the one before: providers cache by prefix, and some refuse a changed one.
    """

    date: str
    """Empty for a lead, whose system message stays the same from turn to turn."""
    channel: NotRequired[str]
    """The instructions from the channel's file."""
    context: list[AnyMessage]
    """The memories, and for a lead the thread so far and the turn's occasion."""
    time_told: NotRequired[float]
    """The time of day that a lead was last given."""
    tools: list[dict[str, Any]]
    pictures: dict[str, str]
    """The version of each picture that the job has been shown."""
    truncated: int
    """How many of the job's first messages are cut short, because the model found the prompt too long."""


def clipped(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit * 3 // 4]}\n[… {len(text) - limit:,} characters left out …]\n{text[-limit // 4 :]}"


def transcript(lines: Sequence[ChatLine]) -> str:
    return "\n\n".join(f"{line.name or line.role}: {line.text}" for line in lines)


def reply_in_thread(reply: str) -> str:
    """Return the reply to a question: with names and in order, if a teammate gave it or others spoke before it."""
    turn = current_turn()
    names = [line.name for line in turn.since_question]
    return (
        reply if len(names) <= 1 and set(names) <= {"", turn.person.name} else transcript(turn.since_question)
    )


def _earlier(line: ChatLine) -> AnyMessage:
    if line.role == "summary":
        return HumanMessage(f"Summary of the earlier conversation:\n{line.text}")
    return AIMessage(line.text) if line.role == "team" else spoken(line)


async def new_frame(
    memories: Sequence[Memory] = (), tools: Sequence[dict[str, Any]] = (), occasion: Sequence[str] = ()
) -> Frame:
    """`occasion` is what a lead is told of this turn, besides the time."""
    turn, job = current_turn(), current_job()
    context: list[AnyMessage] = []
    frame = Frame(
        date="", channel=channel_instructions(), context=context, tools=list(tools), pictures={}, truncated=0
    )
    if known := [f"- (of this {m.owner}) {m.text}" for m in memories if m.soul in ("", job.soul)]:
        context.append(HumanMessage("Remembered from other threads:\n" + "\n".join(known)))
    if job.lead:
        context += map(_earlier, await turn.conversation.history())
        frame["time_told"] = now = refreshed(turn.started_at)
        context += [notice("occasion", text) for text in [*occasion, time_line(now)] if text]
    else:
        frame["date"] = (
            f"{datetime.fromtimestamp(turn.started_at, ZoneInfo(turn.person.timezone)):%A %Y-%m-%d}"
        )
    return frame


async def compose(instructions: str, frame: Frame, work: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Return the prompt for a job's next step. New pictures are noted in the frame."""
    context, hidden = frame["context"], 0
    if count := frame["truncated"]:
        context = [*context[:1], *context[1:][-4:]]
        context = [_truncate(message, TRUNCATED_CHARACTERS) for message in context]
        older = [_truncate(message, TRUNCATED_CHARACTERS) for message in work[: count - 1]]
        work = [*older, _truncate(work[count - 1], 4 * TRUNCATED_CHARACTERS), *work[count:]]
        hidden = len(context) + count
    before_first_reply = next(
        (n for n, message in enumerate(work) if isinstance(message, AIMessage)), len(work)
    )
    messages = await with_pictures(
        [*context, *work], len(context) + before_first_reply, frame["pictures"], hidden
    )
    closing = f"Today is {frame['date']}." if frame["date"] else IN_A_THREAD
    return [SystemMessage(f"{instructions}{frame.get('channel', '')}\n\n{closing}"), *messages]


def _truncate(message: AnyMessage, limit: int) -> AnyMessage:
    if len(message.text) <= limit:
        return message
    return message.model_copy(update={"content": clipped(str(message.text), limit)})


async def background(soul: Soul) -> list[AnyMessage]:
    """Return what a specialist knows besides its task: the recent conversation, and its own earlier results."""
    turn = current_turn()
    lines = [*await turn.conversation.history(), *turn.request]
    summary = [line for line in lines if line.role == "summary"]
    recent = transcript([line for line in lines if line.role != "summary"])[-RECENT_CHARACTERS:]
    parts = [transcript(summary), recent]
    for task, result in (await _results(soul)).values():
        parts.append(f"Your earlier task: {task}\nYour result: {result}")
    if not any(parts):
        return []
    parts = ["Background, from the thread:", *filter(None, parts), time_line(turn.started_at)]
    message = notice("background", "\n\n".join(parts))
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
