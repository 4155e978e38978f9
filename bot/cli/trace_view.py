"""A turn's record and its cost, as lines for a terminal and as JSON."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from agents.seam import Step
from bot.cli.output import Safe, counted, iso, moment, named
from bot.store.questions import QuestionState
from bot.store.reports import Spent
from bot.store.traces import Exchange, RecordedStep, TurnTrace, status_of
from bot.store.turns import TurnRecord

UNANSWERED = {
    QuestionState.UNSENT: "not posted yet",
    QuestionState.OPEN: "no reply yet",
    QuestionState.CLOSED: "closed with no reply",
}
CAUSES = {"schedule": "started by a schedule", "channel": "a new message in a channel that answers all"}


def trace_text(trace: TurnTrace, safe: Safe) -> str:
    """Only the first line starts at the margin, so nobody's text can pass for the start of another turn."""
    turn = trace.turn
    took = "" if trace.seconds is None else f" in {trace.seconds:.1f} s"
    who = safe(named(trace.name, turn.author))
    head = f"{moment(turn.message.sent_at)} UTC  {who}  {trace.outcome}{took}  turn {turn.key}"
    return "\n  ".join([head, *_body(trace, safe)])


def _origin(turn: TurnRecord) -> Iterator[str]:
    """The first line names whose rights the turn had, which is not always who wrote its request."""
    message = turn.message
    if turn.cause == "alert":
        yield f"an alert from {named(message.author_name, f'{message.place.platform}:{message.author}')}"
    elif turn.cause in CAUSES:
        yield CAUSES[turn.cause]
    if turn.request != turn.key:
        yield "asked again, by a retry or an edit"


def _body(trace: TurnTrace, safe: Safe) -> Iterator[str]:
    yield from (f"({safe(origin)})" for origin in _origin(trace.turn))
    for text in (trace.turn.message.text, *trace.added):
        yield f"> {safe(text)}"
    yield from (f"> [attached: {safe(file.name)}]" for file in trace.turn.message.attachments)
    for event in trace.events:
        yield from _step(event.step, safe) if isinstance(event, RecordedStep) else _exchange(event, safe)
    yield from (f"< {line}" for line in safe.lines(trace.answer))
    for spent in trace.spent:
        yield f"{safe(spent.name)}: {summed(spent)}"


def _labelled(label: str, text: str, safe: Safe) -> Iterator[str]:
    match safe.lines(text):
        case []:
            yield safe(label)
        case [line]:
            yield f"{safe(label)}: {line.strip()}"
        case lines:
            yield f"{safe(label)}:"
            yield from (f"  | {line}" for line in lines)


def _step(step: Step, safe: Safe) -> Iterator[str]:
    if step.kind == "send-back":
        yield from _labelled(f"{step.soul}'s answer was sent back", step.subject, safe)
        return
    what = f"delegated to {step.soul}" if step.kind == "task" else f"{step.soul} used {step.tool}"
    ending = f"{step.seconds:.1f} s" if step.ok else f"{step.seconds:.1f} s, failed"
    yield from _labelled(f"{what}, {ending if step.finished else status_of(step)}", step.subject, safe)
    if step.arguments:
        yield f"  with {safe(step.arguments)}"
    if step.result:
        yield f"  → {safe(step.result)}"


def _exchange(exchange: Exchange, safe: Safe) -> Iterator[str]:
    asked = exchange.asked
    yield from _labelled(
        "asked for approval" if asked.question.approval else "asked", asked.question.text, safe
    )
    if exchange.at is None:
        yield f"  → {UNANSWERED.get(asked.state) or safe(asked.reply or '')}"
        return
    when = f"{datetime.fromtimestamp(exchange.at, UTC):%Y-%m-%d %H:%M:%S} UTC"
    yield f"  → {safe(named(exchange.name, exchange.by))} replied at {when}: {safe(asked.reply or '')}"


def dollars(amount: float, estimated: bool) -> str:
    return f"${amount:,.4f} (estimated)" if estimated else f"${amount:,.4f}"


def cost(spent: Spent) -> str:
    amount = dollars(spent.dollars, spent.estimated)
    if spent.priced == spent.calls:
        return amount
    unpriced = counted(spent.calls - spent.priced, "call")
    return f"{amount} and {unpriced} with no cost given" if spent.priced else "no cost given"


def summed(spent: Spent) -> str:
    tokens = f"{spent.input_tokens:,} tokens in, {spent.output_tokens:,} out"
    return f"{counted(spent.calls, 'model call')}, {tokens}, {cost(spent)}"


def spent_json(spent: Spent) -> dict[str, Any]:
    return {
        "calls": spent.calls,
        "input_tokens": spent.input_tokens,
        "output_tokens": spent.output_tokens,
        "dollars": round(spent.dollars, 8),
        "estimated": spent.estimated,
        "calls_without_cost": spent.calls - spent.priced,
    }


def trace_json(trace: TurnTrace) -> dict[str, Any]:
    turn = trace.turn
    return {
        "id": turn.key,
        "at": iso(turn.message.sent_at),
        "person": {"id": turn.author, "name": trace.name},
        "cause": turn.cause,
        "asked_again": turn.request != turn.key,
        "outcome": trace.outcome,
        "seconds": None if trace.seconds is None else round(trace.seconds, 3),
        "request": turn.message.text,
        "attached": [file.name for file in turn.message.attachments],
        "added": trace.added,
        "steps": list(map(_event_json, trace.events)),
        "answer": trace.answer,
        "usage": [{"by": spent.name, **spent_json(spent)} for spent in trace.spent],
    }


def _event_json(event: RecordedStep | Exchange) -> dict[str, Any]:
    if isinstance(event, Exchange):
        asked = event.asked
        return {
            "kind": "approval" if asked.question.approval else "question",
            "at": iso(asked.shown_at),
            "subject": asked.question.text,
            "reply": asked.reply,
            "replied_by": {"id": event.by, "name": event.name} if event.by else None,
            "replied_at": iso(event.at),
        }
    step = event.step
    return {
        "kind": step.kind,
        "at": iso(event.at),
        "soul": step.soul,
        "tool": step.tool if step.kind == "tool" else None,
        "subject": step.subject,
        "arguments": step.arguments,
        "result": step.result,
        "status": None if step.kind == "send-back" else status_of(step),
        "seconds": round(step.seconds, 3),
    }
