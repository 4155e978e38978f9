"""The reply to `trace`: a short form of the thread's last turn.

Everyone who can read the thread sees it. So it holds what a status or a question could have shown there, and the
tasks. The arguments of the operator's own tools, results and errors are left to `threadcrew threads show`.
"""

from agents.seam import Step
from bot.render.plain import literal
from bot.store.claim import ThreadClaim
from bot.store.questions import QuestionState
from bot.store.traces import Exchange, RecordedStep, TurnTrace, read_traces, status_of
from bot.store.turns import Ending

NOTHING = "I have not worked on anything in this conversation yet."
MOST_LINES = 12
SUBJECT_CHARACTERS = 100
VERBS = {
    "web_search": "searched for",
    "read_page": "read",
    "search_chat": "searched the chat for",
    "read_chat": "read",
    "execute": "ran",
    "read_file": "read",
    "write_file": "wrote",
    "edit_file": "edited",
    "calculate": "calculated",
    "install_packages": "installed",
    "open_repo": "opened",
    "open_pull_request": "proposed",
}
TOLD_ELSEWHERE = ("ask_user", "stay_silent")
"""The question, or the outcome, says what these calls did."""


async def last_trace(claim: ThreadClaim) -> str:
    """What came before `new` is not shown, nor is a request that was deleted.

    Nobody saw a silent turn, so the last turn that spoke is shown with it.
    """
    still_asked = "SELECT 1 FROM crew_lines WHERE conversation = t.conversation AND id = t.key"
    turns = f"SELECT key FROM crew_turns t WHERE thread = ? AND conversation = ? AND EXISTS ({still_asked})"
    latest, here = "ORDER BY started_at DESC LIMIT 1", (claim.key, claim.thread.conversation)
    last, spoke = await claim.run(
        (f"{turns} {latest}", *here),
        (f"{turns} AND coalesce(ending, '') != ? {latest}", *here, Ending.SILENT.value),
    )
    keys = dict.fromkeys(row["key"] for row in [*last, *spoke])
    traces = [trace for key in keys for trace in await read_traces(claim, claim.key, key)]
    titles = ("Last turn", "The last one that I posted")
    return "\n\n".join(map(short_form, traces, titles)) or NOTHING


def short_form(trace: TurnTrace, title: str) -> str:
    took = "" if trace.seconds is None else f" in {trace.seconds:.1f} s"
    outcome = {"silent": "stayed silent", "asked": "asked a question"}.get(trace.outcome, trace.outcome)
    lines = [f"- {line}" for event in trace.events if (line := _line(event, trace))]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 4 : -3] = [f"- … {len(lines) - MOST_LINES + 1} more steps"]
    parts = [f"**{title}**: {outcome}{took}", "\n".join(lines) or "No tool was used.", _cost(trace)]
    return "\n\n".join(parts)


def _line(event: RecordedStep | Exchange, trace: TurnTrace) -> str:
    if isinstance(event, Exchange):
        return _exchange(event)
    step = event.step
    if step.tool in TOLD_ELSEWHERE:
        return ""
    if step.kind == "send-back":
        # The reason quotes the draft, and a silent turn's draft was held back on purpose.
        why = "" if trace.turn.ending is Ending.SILENT or not step.subject else f": {_code(step.subject)}"
        return f"{step.soul}’s answer was sent back{why}"
    return f"{step.soul} {_doing(step)}{_ending(step)}"


def _doing(step: Step) -> str:
    if step.kind == "task":
        return f"was asked {_code(step.subject)}" if step.subject else "was given a task"
    if step.subject and step.tool in VERBS:
        return f"{VERBS[step.tool]} {_code(step.subject)}"
    return f"{'wanted to use' if status_of(step) == 'not run' else 'used'} {_code(step.tool)}"


def _ending(step: Step) -> str:
    if not step.ok:
        return f" ({status_of(step)})"
    return f" ({step.result})" if step.tool == "execute" and step.result else ""


def _exchange(exchange: Exchange) -> str:
    asked = exchange.asked
    what = "Asked for approval" if asked.question.approval else "Asked a question"
    if asked.state is not QuestionState.ANSWERED:
        return f"{what}: no reply"
    return f"{what}: {literal(exchange.name[:80]) or 'you'} replied {_code(asked.reply or '')}"


def _cost(trace: TurnTrace) -> str:
    calls = sum(spent.calls for spent in trace.spent)
    tokens = sum(spent.input_tokens + spent.output_tokens for spent in trace.spent)
    parts = [f"{calls} model call" if calls == 1 else f"{calls} model calls", f"{tokens:,} tokens"]
    if any(spent.priced for spent in trace.spent):
        about = "about " if any(spent.estimated for spent in trace.spent) else ""
        parts.append(f"{about}${sum(spent.dollars for spent in trace.spent):,.4f}")
    return " · ".join([*parts, f"thread `{trace.thread[:12]}`"])


def _code(text: str) -> str:
    """In a code span an address is no link, and a mention is no ping. Slack ends a span at any backtick."""
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    if len(line) > SUBJECT_CHARACTERS:
        line = f"{line[: SUBJECT_CHARACTERS - 1]}…"
    return f"`{line.replace('`', 'ˋ') or ' '}`"
