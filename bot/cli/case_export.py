"""Makes an evaluation case of a stored turn."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from agents.evaluation.own_cases import CaseFile
from agents.seam import SetupError, Source
from bot.cli.options import DAY_SECONDS
from bot.cli.output import Safe
from bot.database.interface import Queries
from bot.store.replay import input_of
from bot.store.traces import TurnTrace

_TITLE = re.compile(r"(?P<by>.*) in (?P<channel>#.*), (?P<day>\d\d? [A-Z][a-z]{2} \d{4})")


async def case_of(
    database: Queries, trace: TurnTrace, liked: bool, facts: Sequence[str], wrong: Sequence[str]
) -> CaseFile:
    """An answer that was liked has to come from the same souls again. One that was not must not come again."""
    turn = trace.turn
    given = await input_of(database, turn)
    if not given.own or given.own[0].id != turn.key:
        raise SetupError(f"The turn {turn.key} has no stored request: it was a command, or was deleted.")
    fields: dict[str, Any] = {
        "request": "\n\n".join(line.text for line in given.own if not line.id.startswith("reply-")),
        "facts": facts,
        "wrong": wrong,
        "channel": turn.message.place.channel,
        "soul": turn.message.soul or "",
        "cause": turn.cause,
        "history": [{"role": line.role, "name": line.name, "text": line.text} for line in given.earlier],
        "pages": [{"url": s.url, "title": s.title, "text": s.text} for s in given.sources if not s.author],
        "messages": [chat_message(source) for source in given.sources if source.author],
    }
    for asked in trace.exchanges:
        if asked.reply and not asked.question.approval:
            fields["request"] += f"\n\n{asked.question.text}\n{asked.reply}"
    if liked:
        fields["uses"] = list(dict.fromkeys(step.soul for step in trace.steps if step.kind == "task"))
    else:
        fields["not_again"] = given.said
    return CaseFile.model_validate(Safe().data(fields))


def chat_message(source: Source) -> dict[str, Any]:
    """The ledger has a message's author, channel and date only in the words that the model was shown."""
    message: dict[str, Any] = {
        "url": source.url,
        "text": source.text.rpartition("\n\nSent on ")[0] or source.text,
    }
    if title := _TITLE.fullmatch(source.title):
        sent = datetime.strptime(title["day"], "%d %b %Y").replace(tzinfo=UTC).timestamp()
        days_ago = round(max(source.retrieved_at - sent, 0) / DAY_SECONDS, 1)
        message |= {"by": title["by"], "channel": title["channel"], "days_ago": days_ago}
    return message
