"""Puts the cases to the real team, in memory, and grades each."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from itertools import cycle

from agents.assembly import Services, open_team
from agents.config import TeamConfig
from agents.evaluation.asserts import Asserts, open_asserts
from agents.evaluation.case_run import CaseRun, FirstDecision, RecordingModels, current_run
from agents.evaluation.cases import Case
from agents.evaluation.chat import FixedChat
from agents.evaluation.grading import answer_fault, attached_text, decision_fault, one_line, own_fault
from agents.evaluation.schedules import MemorySchedules, labelled_timing, schedules_fault
from agents.evaluation.scores import CaseResult, Limits, Verdict
from agents.evaluation.stubs import FixedWeb, disabled_tool
from agents.graph.interrupts import APPROVE, DENY
from agents.seam import (
    Answer,
    ChatLine,
    Failure,
    Outcome,
    Person,
    Question,
    SetupError,
    Silence,
    Team,
    Timing,
    Turn,
    Usage,
)
from agents.standalone import MemoryConversation, MemoryLedger, standalone_turn
from agents.storage.backends import in_memory

NAME = "Sam"
TIMEZONE = "Asia/Tokyo"


async def run_cases(
    config: TeamConfig,
    cases: Sequence[Case],
    limits: Limits,
    usage: list[Usage],
    record: Callable[[CaseResult], None],
) -> None:
    """Raises `SetupError` at the first case whose result would not be the model's own doing."""
    async with AsyncExitStack() as stack:
        services = Services(RecordingModels(config.models), FixedWeb(), disabled_tool)
        team = await stack.enter_async_context(open_team(config, in_memory(), services))
        asserts = None
        if any(case.asserts for case in cases):
            asserts = await stack.enter_async_context(open_asserts(config.sandbox))
        runner, waiting = _Runner(team, asserts, limits, usage), iter(cases)

        async def work() -> None:
            for case in waiting:
                record(await runner.run_case(case))

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(limits.concurrency, len(cases))):
                    group.create_task(work())
        except* SetupError as errors:
            raise SetupError(f"The evaluation stopped with no score. {errors.exceptions[0]}") from None


@dataclass(frozen=True)
class _Runner:
    team: Team
    asserts: Asserts | None
    limits: Limits
    usage: list[Usage]

    async def run_case(self, case: Case) -> CaseResult:
        case_run, started = CaseRun(case, self.limits.tokens, self.usage), time.monotonic()
        current_run.set(case_run)
        turn = _turn(case_run, case.name, case.request, _history(case))
        outcome: Outcome | FirstDecision | None = None
        try:
            async with asyncio.timeout(self.limits.seconds):
                if case.elsewhere:
                    await self._run(_turn(case_run, f"{case.name}/elsewhere", case.elsewhere, []))
                outcome = await self._run(turn)
        except FirstDecision as decided:
            outcome = decided
        except TimeoutError:
            pass
        seconds = time.monotonic() - started
        self._raise_unless_scorable(case_run)
        why = await self._fault(case_run, turn, outcome)
        verdict: Verdict = "timed out" if outcome is None else "failed" if why else "passed"
        answer = outcome.text if isinstance(outcome, Answer | Question | Failure) else ""
        return CaseResult(case, verdict, why, seconds, case_run.usage, case_run.replies, answer)

    async def _run(self, turn: Turn) -> Outcome:
        """Approvals are given, since the tools that could do harm are switched off."""
        outcome = await self.team.run(turn)
        while isinstance(outcome, Question) and outcome.options == (APPROVE, DENY):
            outcome = await self.team.run(replace(turn, resumed=True, replies={outcome.id: APPROVE}))
        return outcome

    def _raise_unless_scorable(self, case_run: CaseRun) -> None:
        if case_run.outages:
            raise SetupError("\n".join(case_run.outages.values()))
        if case_run.capped:
            raise SetupError(f"It has used its {self.limits.tokens:,} tokens. Raise --max-tokens.")
        has_replied = any(call.output_tokens for call in self.usage)
        if not has_replied and all(reply["fault"] == "SLOW" for reply in case_run.replies):
            raise SetupError(
                "The model has not replied once in the time allowed. Check its server, "
                "lower --concurrency, or raise --seconds and THREADCREW_MODEL_SECONDS."
            )

    async def _fault(self, case_run: CaseRun, turn: Turn, outcome: Outcome | FirstDecision | None) -> str:
        case = case_run.case
        match outcome:
            case None:
                return f"timed out after {self.limits.seconds:g} s"
            case FirstDecision(calls):
                specialists = [soul.name for soul in self.team.roster(turn.channel, turn.person)[1:]]
                return decision_fault(case, calls, specialists)
            case Silence():
                return "" if case.silent else "stayed silent, where it should answer"
            case Answer() if case.silent:
                return f"answered, where it should stay silent: {one_line(outcome.text)}"
            case Answer() if case.file:
                fault = answer_fault(case, outcome, await attached_text(turn.files))
                return fault or own_fault(case.file, outcome, case_run.called)
            case Answer() if turn.schedules:
                wanted = labelled_timing(case.due, turn.started_at, TIMEZONE)
                return schedules_fault(wanted, await turn.schedules.own()) or answer_fault(case, outcome)
            case Answer() if case.asserts and self.asserts:
                return await self.asserts.fault(case, outcome, turn.files)
            case Answer():
                return answer_fault(case, outcome)
        return f"{'asked back' if isinstance(outcome, Question) else 'gave up'}: {one_line(outcome.text)}"


def _turn(case_run: CaseRun, thread: str, request: str, history: list[ChatLine]) -> Turn:
    """Each case has its own person and channel, so that what one remembers no other sees."""
    case = case_run.case
    own = f"{case.split}/{case.name}"
    schedules = MemorySchedules()
    for standing, cron in case.standing:
        schedules.keep(standing, Timing(TIMEZONE, cron))
    turn = replace(
        standalone_turn(f"evaluation:{case_run.case.split}/{thread}", request),
        person=Person(f"evaluation:{own}", NAME, admin=True, timezone=TIMEZONE),
        channel=f"evaluation:evaluation:{own}",
        request=[ChatLine("request", "person", NAME, request)],
        conversation=MemoryConversation(history),
        budget=case_run,
        trace=case_run,
        cause=case.cause,
        may_stay_silent=case.cause != "asked",
        chat=FixedChat() if case.kind in ("chat", "silence") else None,
        schedules=schedules if case.due else None,
    )
    if not case.file:
        return turn
    return replace(
        turn,
        # The channel's id, which comes last, decides its lead and its instructions.
        channel=f"evaluation:{own}:{case.file.channel}",
        soul=case.file.soul or None,
        ledger=MemoryLedger(said=[*(line.text for line in history if line.role == "person"), request]),
        chat=FixedChat(case.file.messages),
        schedules=schedules,
    )


def _history(case: Case) -> list[ChatLine]:
    if case.file:
        return [
            ChatLine(f"line-{n}", said.role, said.name, said.text) for n, said in enumerate(case.file.history)
        ]
    idle = [text for number in range(1, case.filler + 1) for text in (f"Box {number} is packed.", "Good.")]
    return [
        ChatLine(f"line-{number}", "person", NAME, text)
        if by_person
        else ChatLine(f"line-{number}", "team", "", text)
        for number, (text, by_person) in enumerate(zip([*case.earlier, *idle], cycle([True, False])))
    ]
