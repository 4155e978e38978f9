"""The stages of a report. Whatever the person changes goes back to the planner, which says what it takes."""

from dataclasses import dataclass
from typing import Any, TypedDict

from langgraph.graph import StateGraph
from langgraph.types import Command, Send
from pydantic import BaseModel, Field

from agents import evidence
from agents.context import current_turn, report
from agents.graph.interrupts import APPROVE, agrees, ask
from agents.graph.prompt import reply_in_thread
from agents.graph.soul_graphs import SoulGraphs
from agents.graph.steps import record_send_back
from agents.patterns import group
from agents.patterns.concurrency import branch_slot
from agents.patterns.group import Next, paragraphs, section
from agents.patterns.options import STAGES, Report, options_of
from agents.patterns.report import article, material
from agents.patterns.report.material import ReportState, format_findings, format_gaps
from agents.patterns.report.planning import Plan, apply_plan, outline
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

    async def plan(self, state: ReportState) -> Next:
        report("planning")
        heard, under_way = await _steering_count(), bool(state["findings"])
        current = material.material_of(state) if under_way else await material.last_report(self.soul)
        question = self._task(
            state,
            section("The report in hand", outline(current, current["questions"]) if current else ""),
            section("Its gaps", format_gaps(current)),
            f"Plan at most {self.options.max_branches} questions.",
        )
        try:
            plan = await self.graphs.decide(self.graphs.souls[self.stages["planner"]], question, Plan)
        except group.MODEL_ERRORS as error:
            if not under_way:
                return group.give_up(str(error))
            plan = None
        plan = plan or Plan(kind="revise" if under_way else "new")
        if plan.ask and not plan.questions and group.may_ask(state):
            return await group.ask_person(plan.ask, then="plan")
        update = await apply_plan(plan, current, state, self.options.max_branches)
        update["heard"] = heard
        cause = f"a plan of kind {plan.kind}, with {len(update['pending'])} to collect"
        group.log_route(self.soul, self.stages["collector" if update["pending"] else "writer"], cause)
        return Command(goto="launch", update=update)

    async def launch(self, state: ReportState) -> Next:
        if not (pending := state["pending"]):
            return Command(goto="analyse")
        if self.options.approve_plan and (amended := _ask_approval("plan", outline(state, pending))):
            return amended
        report(f"0 of {len(pending)} parts done")
        whole = paragraphs(section("It is for a report on", self._request(state)), self.soul.prompt)
        return Command(
            goto=[Send("collect", Branch(question=q, whole=whole, total=len(pending))) for q in pending]
        )

    async def collect(self, branch: Branch) -> Next:
        collector, question = self.graphs.souls[self.stages["collector"]], branch["question"]
        async with branch_slot(self.options.max_parallel, branch["total"]):
            result = await self.graphs.assign(
                collector.name, paragraphs(question, branch["whole"]), label=question
            )
        finding = await material.finding_of(result, collector)
        return Command(goto="analyse", update={"findings": {question: finding}})

    async def analyse(self, state: ReportState) -> Next:
        if await _steering_count() > state["heard"]:
            return Command(goto="plan")
        if not format_findings(state):
            return group.give_up(f"I wrote no report, because nothing was collected.\n\n{format_gaps(state)}")
        analysis = state["analysis"]
        if not analysis:
            report("analysing")
            result = await self.graphs.assign(self.stages["analyst"], self._task(state, _evidence(state)))
            analysis = result.checked if result.ok else ""
        return Command(goto="write", update={"analysis": analysis, "objection": ""})

    async def write(self, state: ReportState) -> Next:
        report("revising" if state["draft"] else "writing")
        task = self._task(
            state,
            section("Title", state["title"]),
            section("Analysis", state["analysis"]),
            _evidence(state),
            section("Charts that you may place", await article.list_charts()),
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
        return group.give_up(paragraphs(reason, "What I have so far:", format_findings(state)))

    async def review(self, state: ReportState) -> Next:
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
        except group.MODEL_ERRORS as error:
            verdict, objection = None, f"The reviewer gave no verdict. {error}"
        if await _steering_count() > state["heard"]:
            return Command(goto="plan")
        if verdict:
            objection = "" if verdict.approved else verdict.feedback.strip() or "The reviewer gave no reason."
        if verdict and objection and revisions < self.options.max_revisions:
            group.log_route(self.soul, self.stages["writer"], "the reviewer asked for changes", objection)
            objection = paragraphs(objection, faults)
            await record_send_back([objection])
            return Command(goto="write", update={"objection": objection, "revisions": revisions + 1})
        group.log_route(
            self.soul, "the end", "the draft did not pass" if objection else "the draft passed", objection
        )
        return Command(goto="publish", update={"objection": objection})

    async def publish(self, state: ReportState) -> Next:
        """Show the draft for approval if the options ask for that, or else go on to save it."""
        if not self.options.approve_draft:
            return Command(goto="save")
        shown = await evidence.render_checked(
            (await article.build_article(state)).text, current_turn(), receipts=False
        )
        return Command(goto="approve", update={"question": shown.text})

    async def approve(self, state: ReportState) -> Next:
        return _ask_approval("draft", state["question"]) or Command(goto="save")

    async def save(self, state: ReportState) -> Next:
        finished = await article.build_article(state)
        await finished.save(state["path"])
        await material.save_material(self.soul, state)
        return group.finish(finished.summary, state["heard"])

    def _request(self, state: ReportState) -> str:
        subject, now = state.get("subject", ""), group.full_task(state)
        return now if subject in now else f"{subject}\n\nThe person now asks: {now}"

    def _task(self, state: ReportState, *parts: str) -> str:
        return paragraphs(section("Request", self._request(state)), self.soul.prompt, *parts)


def build(soul: Soul, graphs: SoulGraphs) -> StateGraph[Any]:
    stages = dict(zip(STAGES, soul.members, strict=True))
    pipeline = Pipeline(soul, graphs, options_of(soul, Report), stages)
    research: list[group.Node] = [pipeline.plan, pipeline.launch, pipeline.collect, pipeline.analyse]
    writing = [pipeline.write, pipeline.review, pipeline.publish, pipeline.approve, pipeline.save]
    return group.build_graph(ReportState, *research, *writing)


def _evidence(state: ReportState) -> str:
    return paragraphs(section("Findings", format_findings(state)), section("Gaps", format_gaps(state)))


async def _steering_count() -> int:
    """How many messages the person has added since the turn began."""
    return len(await current_turn().conversation.steering())


def _ask_approval(what: str, text: str) -> Next | None:
    """Pause for the person's word. None if they approve."""
    reply = ask(f"Here is the {what}. Approve it, or tell me what to change.\n\n{text}", (APPROVE, AMEND))
    if reply.strip().casefold() == AMEND.casefold():
        # A teammate may answer this one. Their name then comes with it, so their "ok" approves nothing.
        reply = reply_in_thread(ask(f"What should change in the {what}?"))
    if agrees(reply):
        return None
    seen = f"this plan:\n\n{text}\n\n" if what == "plan" else "the draft. "
    return Command(goto="plan", update={"replies": [f"The person saw {seen}They want this changed: {reply}"]})
