"""What the patterns share: their state, asking the person, and how a group ends.

Each node says where the work goes next. A node's name is its function's, and is stored in checkpoints.
"""

import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from operator import add
from typing import Annotated, Any, NotRequired, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command

from agents import evidence
from agents.context import current_job, current_turn
from agents.graph import interrupts
from agents.graph.occasion import cause_line
from agents.graph.prompt import clipped, reply_in_thread
from agents.graph.soul_graphs import SoulGraphs, may_use
from agents.graph.work import Result, Work, task_of
from agents.models.errors import ModelFailed
from agents.seam import OverBudget
from agents.souls.soul import Soul

log = logging.getLogger(__name__)

MAX_QUESTIONS = 3
SHOWN_CHARACTERS = 12_000
"""How much of one member's result another member is shown."""
MODEL_ERRORS = (ModelFailed, OverBudget)
_BLOCKED = re.compile(r"\W{0,6}(?:status\W{1,6}blocked\b|blocked\W{0,3}:)[\s*_:.,—–-]*", re.IGNORECASE)

Next = Command[Any]
Node = Callable[..., Awaitable[Next]]


class Contribution(TypedDict):
    member: str
    label: str
    text: str
    checked: str
    ok: bool
    heard: NotRequired[int]
    """How many of the turn's steering messages it takes into account."""


class GroupState(Work, total=False):
    done: Annotated[list[Contribution], add]
    question: str
    asker: str
    """The node that goes on with the reply."""
    replies: Annotated[list[str], add]


def build_graph(state: type[GroupState], *nodes: Node) -> StateGraph[Any]:
    """The work starts at the first node."""
    graph: StateGraph[Any] = StateGraph(state)
    for node in nodes:
        graph.add_node(node.__name__, node)
    return graph.add_node(ask).add_edge(START, nodes[0].__name__)


def request_of(state: GroupState) -> str:
    """The task. When the group leads the turn, that is the person's words without their name."""
    said = [line.text for line in current_turn().request] if current_job().lead else []
    return paragraphs(*said) or task_of(state)


def full_task(state: GroupState) -> str:
    """The task, with what the person has answered since. An alert is marked as the data that it is."""
    occasion = cause_line(can_be_silent=False) if current_job().lead else ""
    return paragraphs(occasion, request_of(state), *state["replies"])


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def section(title: str, text: str) -> str:
    return f"## {title}\n\n{text}" if text else ""


def allowed_members(soul: Soul, graphs: SoulGraphs) -> list[str]:
    """The members that this person may use."""
    return [
        name for name in dict.fromkeys(soul.members) if may_use(graphs.souls[name], current_turn().person)
    ]


def describe_members(names: Sequence[str], graphs: SoulGraphs) -> str:
    return "\n".join(f"- {name}: {graphs.souls[name].description}" for name in names)


def parse_name(choice: str) -> str:
    return choice.strip(" \n`*_'\".@").casefold()


def log_route(soul: Soul, target: str, cause: str, words: str = "") -> None:
    """`cause` is the runtime's. A model's `words` can quote people, so they are logged at debug only."""
    log.info("%s routes to %s: %s", soul.name, target, cause)
    if words:
        log.debug("%s routes to %s, in the model's words: %s", soul.name, target, words[:500])


async def run_member(graphs: SoulGraphs, member: str, task: str, label: str = "") -> Contribution:
    result = await graphs.assign(member, task, label=label)
    checked = clipped(result.checked, SHOWN_CHARACTERS)
    return Contribution(
        member=member, label=label, text=result.text, checked=checked, ok=result.ok, heard=result.heard
    )


def format_results(done: Sequence[Contribution]) -> str:
    """Members' results for another soul's eyes, with the marks of the evidence check."""
    sections = []
    for each in done:
        heading = each["member"] if each["ok"] else f"{each['member']} (did not finish)"
        if each["label"]:
            heading += ": " + " ".join(each["label"].split())
        sections.append(f"### {heading}\n\n{each['checked']}")
    return paragraphs(*sections)


def may_ask(state: GroupState) -> bool:
    return len(state["replies"]) < MAX_QUESTIONS


def blocker(state: GroupState, result: Contribution) -> str:
    """What a blocked member needs, while the person may still be asked."""
    match = _BLOCKED.match(result["text"])
    return result["text"][match.end() :] if match and may_ask(state) else ""


async def ask_person(question: str, then: str) -> Next:
    checked = await evidence.render_checked(question, current_turn(), receipts=False)
    text = checked.said.strip() or "Could you say more about what you need?"
    return Command(goto="ask", update={"question": text, "asker": then})


async def ask(state: GroupState) -> Next:
    said = reply_in_thread(interrupts.ask(state["question"]))
    reply = f"The person was asked: {state['question']}\nThey replied: {said}"
    return Command(goto=state["asker"], update={"replies": [reply]})


def finish(text: str, heard: int = 0) -> Next:
    """`heard` counts the steering messages that the result takes into account."""
    return Command(update=Result(text, heard=heard).update())


def finish_with(result: Contribution, *remarks: str) -> Next:
    return finish(paragraphs(result["text"], *remarks), result.get("heard", 0))


def give_up(reason: str, done: Sequence[Contribution] = ()) -> Next:
    """End with the reason, and with what the members had delivered."""
    delivered = paragraphs(*dict.fromkeys(each["text"] for each in done if each["ok"]))
    text = paragraphs(reason, "What I have so far:", delivered) if delivered else reason
    return Command(update=Result(text, ok=False).update())


def failure(result: Contribution) -> str:
    return f"{result['member']} did not finish. {result['text']}"


async def merge_results(soul: Soul, graphs: SoulGraphs, state: GroupState, gaps: str, heard: int) -> Next:
    """End with one answer made of the members' results. A lone result needs no model."""
    done = state["done"]
    delivered = [each["text"] for each in done if each["ok"]]
    if not delivered:
        return give_up(gaps or paragraphs(*dict.fromkeys(map(failure, done))))
    if len(delivered) == 1:
        return finish(paragraphs(*delivered, gaps), heard)
    question = paragraphs(
        section("Task", full_task(state)),
        section("Results", format_results(done)),
        "Answer the task from these results alone. Keep their links, figures, code and marks exactly.",
    )
    try:
        return finish(paragraphs(await graphs.answer(soul, question), gaps), heard)
    except MODEL_ERRORS as error:
        return give_up(paragraphs(str(error), gaps), done)
