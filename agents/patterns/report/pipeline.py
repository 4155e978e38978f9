"""The stages of a report. Whatever the person changes goes back to the planner, which says what it takes."""

from dataclasses import dataclass
from typing import Any, TypedDict

from langgraph.graph import StateGraph
from langgraph.types import Command, Send
from pydantic import BaseModel, Field

from agents import evidence
from agents.context import current_turn, report
from agents.graph.asking import APPROVE, agrees, ask
from agents.graph.soul_graphs import SoulGraphs
from agents.patterns import group
from agents.patterns.group import Next, paragraphs, section
from agents.patterns.lanes import lane
from agents.patterns.options import STAGES, Report, options_of
from agents.patterns.report import article, material
from agents.patterns.report.material import Reporting, found, gaps
from agents.patterns.report.planning import Plan, outline, planned
from agents.souls.soul import Soul

AMEND = "Amend"


class Verdict(BaseModel):
    """Your verdict on the draft."""

    feedback: str = Field(default="", description="What the writer must change.")
    approved: bool


class Branch(TypedDict):
    question: str
    whole: str
    total: int


@dataclass(frozen=True)
class Pipeline:
    soul: Soul
    graphs: SoulGraphs
    options: Report
    stages: dict[str, str]

    async def plan(self, state: Reporting) -> Next:
        report("planning")
        heard, under_way = await _messages(), bool(state["findings"])
        held = material.material_of(state) if under_way else await material.last_report(self.soul)
        question = self._task(
            state,
            section("The report in hand", outline(held, held["questions"]) if held else ""),
            section("Its gaps", gaps(held)),
            f"Plan at most {self.options.max_branches} questions.",
        )
        try:
            plan = await self.graphs.decide(self.graphs.souls[self.stages["planner"]], question, Plan)
        except group.NO_REPLY as error:
            if not under_way:
                return group.give_up(str(error))
            plan = None
        plan = plan or Plan(kind="revise" if under_way else "new")
        if plan.ask and not plan.questions and group.may_ask(state):
            return await group.put_question(plan.ask, then="plan")
        update = await planned(plan, held, state, self.options.max_branches)
        update["heard"] = heard
        cause = f"a plan of kind {plan.kind}, with {len(update['pending'])} to collect"
        group.routed(self.soul, self.stages["collector" if update["pending"] else "writer"], cause)
        return Command(goto="launch", update=update)

    async def launch(self, state: Reporting) -> Next:
        if not (pending := state["pending"]):
            return Command(goto="analyse")
        if self.options.approve_plan and (amended := _amended("plan", outline(state, pending))):
            return amended
        report(f"0 of {len(pending)} parts done")
        whole = paragraphs(section("It is for a report on", self._request(state)), self.soul.prompt)
        return Command(
            goto=[Send("collect", Branch(question=q, whole=whole, total=len(pending))) for q in pending]
        )

    async def collect(self, branch: Branch) -> Next:
        collector, question = self.graphs.souls[self.stages["collector"]], branch["question"]
        async with lane(self.options.max_parallel, branch["total"]):
            result = await self.graphs.assign(
                collector.name, paragraphs(question, branch["whole"]), label=question
            )
        finding = await material.finding_of(result, collector)
        return Command(goto="analyse", update={"findings": {question: finding}})

    async def analyse(self, state: Reporting) -> Next:
        if await _messages() > state["heard"]:
            return Command(goto="plan")
        if not found(state):
            return group.give_up(f"I wrote no report, because nothing was collected.\n\n{gaps(state)}")
        analysis = state["analysis"]
        if not analysis:
            report("analysing")
            result = await self.graphs.assign(self.stages["analyst"], self._task(state, _evidence(state)))
            analysis = result.checked if result.ok else ""
        return Command(goto="write", update={"analysis": analysis, "objection": ""})

    async def write(self, state: Reporting) -> Next:
        report("revising" if state["draft"] else "writing")
        task = self._task(
            state,
            section("Title", state["title"]),
            section("Analysis", state["analysis"]),
            _evidence(state),
            section("The draft to revise", state["draft"]),
            section("The reviewer's feedback", state["objection"]),
        )
        result = await self.graphs.assign(self.stages["writer"], task)
        if result.ok:
            return Command(goto="review", update={"draft": result.text, "written": True})
        reason = f"The writer did not finish. {result.text}"
        if state.get("written") and state["draft"]:
            return Command(goto="publish", update={"objection": paragraphs(reason, state["objection"])})
        if state["draft"]:
            return group.give_up(f"The report stays as it was. {reason}")
        return group.give_up(paragraphs(reason, "What I have so far:", found(state)))

    async def review(self, state: Reporting) -> Next:
        report("reviewing")
        turn, draft, revisions = current_turn(), state["draft"], state.get("revisions", 0)
        faults = "\n".join(f"- {fault}" for fault in await evidence.find_problems(draft, turn, None))
        question = self._task(
            state,
            _evidence(state),
            section(
                "Passages of the cited sources",
                (await evidence.render_checked(draft, turn, receipts=False)).passages,
            ),
            section("The evidence check", faults or "It found no fault."),
            section("The draft", draft),
        )
        try:
            verdict = await self.graphs.decide(self.graphs.souls[self.stages["reviewer"]], question, Verdict)
            objection = "The reviewer gave no verdict."
        except group.NO_REPLY as error:
            verdict, objection = None, f"The reviewer gave no verdict. {error}"
        if await _messages() > state["heard"]:
            return Command(goto="plan")
        if verdict:
            objection = "" if verdict.approved else verdict.feedback.strip() or "The reviewer gave no reason."
        if verdict and objection and revisions < self.options.max_revisions:
            group.routed(self.soul, self.stages["writer"], "the reviewer asked for changes", objection)
            objection = paragraphs(objection, faults)
            return Command(goto="write", update={"objection": objection, "revisions": revisions + 1})
        group.routed(
            self.soul, "the end", "the draft did not pass" if objection else "the draft passed", objection
        )
        return Command(goto="publish", update={"objection": objection})

    async def publish(self, state: Reporting) -> Next:
        """Has the draft approved first, if it is to be."""
        if not self.options.approve_draft:
            return Command(goto="save")
        shown = await evidence.render_checked((await article.of(state)).text, current_turn(), receipts=False)
        return Command(goto="approve", update={"question": shown.text})

    async def approve(self, state: Reporting) -> Next:
        return _amended("draft", state["question"]) or Command(goto="save")

    async def save(self, state: Reporting) -> Next:
        finished = await article.of(state)
        await finished.save(state["path"])
        await material.keep_report(self.soul, state)
        return group.finish(finished.summary)

    def _request(self, state: Reporting) -> str:
        subject, now = state.get("subject", ""), group.brief(state)
        return now if now.startswith(subject) else f"{subject}\n\nThe person now asks: {now}"

    def _task(self, state: Reporting, *parts: str) -> str:
        return paragraphs(section("Request", self._request(state)), self.soul.prompt, *parts)


def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any]:
    p = Pipeline(soul, graphs, options_of(soul, Report), dict(zip(STAGES, soul.members, strict=True)))
    return group.graph_of(
        Reporting, p.plan, p.launch, p.collect, p.analyse, p.write, p.review, p.publish, p.approve, p.save
    )


def _evidence(state: Reporting) -> str:
    return paragraphs(section("Findings", found(state)), section("Gaps", gaps(state)))


async def _messages() -> int:
    """How many messages the person has added since the turn began."""
    return len(await current_turn().conversation.steering())


def _amended(what: str, text: str) -> Next | None:
    """Pause for the person's word. None if they approve."""
    reply = ask(f"Here is the {what}. Approve it, or tell me what to change.\n\n{text}", (APPROVE, AMEND))
    if reply.strip().casefold() == AMEND.casefold():
        reply = ask(f"What should change in the {what}?")
    if agrees(reply):
        return None
    seen = f"this plan:\n\n{text}\n\n" if what == "plan" else "the draft. "
    return Command(goto="plan", update={"replies": [f"The person saw {seen}They want this changed: {reply}"]})
