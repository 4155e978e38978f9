"""Puts the cases to the real team, in memory, and marks each."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from itertools import cycle

from agents.assembly import Services, open_team
from agents.config import TeamConfig
from agents.evaluation.asserts import Asserts, open_asserts
from agents.evaluation.cases import Case
from agents.evaluation.marking import answer_fault, decision_fault, one_line
from agents.evaluation.scores import Limits, Mark, Verdict
from agents.evaluation.sitting import Decided, Sitting, WatchedModels, current_sitting
from agents.evaluation.stand_ins import FixedWeb, switched_off
from agents.graph.asking import APPROVE, DENY
from agents.seam import Answer, ChatLine, Outcome, Person, Question, SetupError, Turn, Usage
from agents.standalone import MemoryConversation, standalone_turn
from agents.storage.opening import in_memory
from agents.team import Team

NAME = "Sam"


async def examine(
    config: TeamConfig,
    cases: Sequence[Case],
    limits: Limits,
    usage: list[Usage],
    record: Callable[[Mark], None],
) -> None:
    """Raises `SetupError` at the first case whose mark would not be the model's own doing."""
    async with AsyncExitStack() as stack:
        services = Services(WatchedModels(config.models), FixedWeb(), switched_off)
        team = await stack.enter_async_context(open_team(config, in_memory(), services))
        asserts = None
        if any(case.asserts for case in cases):
            asserts = await stack.enter_async_context(open_asserts(config.sandbox))
        exam, waiting = _Exam(team, asserts, limits, usage), iter(cases)

        async def work() -> None:
            for case in waiting:
                record(await exam.sit(case))

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(limits.concurrency, len(cases))):
                    group.create_task(work())
        except* SetupError as errors:
            raise SetupError(f"The evaluation stopped with no score. {errors.exceptions[0]}") from None


@dataclass(frozen=True)
class _Exam:
    team: Team
    asserts: Asserts | None
    limits: Limits
    usage: list[Usage]

    async def sit(self, case: Case) -> Mark:
        sitting, started = Sitting(case, self.limits.tokens, self.usage), time.monotonic()
        current_sitting.set(sitting)
        turn = _turn(sitting, case.name, case.request, _history(case))
        outcome: Outcome | Decided | None = None
        try:
            async with asyncio.timeout(self.limits.seconds):
                if case.elsewhere:
                    await self._run(_turn(sitting, f"{case.name}/elsewhere", case.elsewhere, []))
                outcome = await self._run(turn)
        except Decided as decided:
            outcome = decided
        except TimeoutError:
            pass
        seconds = time.monotonic() - started
        self._require_fairness(sitting)
        why = await self._fault(case, turn, outcome)
        verdict: Verdict = "timed out" if outcome is None else "failed" if why else "passed"
        answer = outcome.text if isinstance(outcome, Outcome) else ""
        return Mark(case, verdict, why, seconds, sitting.usage, sitting.replies, answer)

    async def _run(self, turn: Turn) -> Outcome:
        """Approvals are given, since the tools that could do harm are switched off."""
        outcome = await self.team.run(turn)
        while isinstance(outcome, Question) and outcome.options == (APPROVE, DENY):
            outcome = await self.team.run(replace(turn, resumed=True, replies={outcome.id: APPROVE}))
        return outcome

    def _require_fairness(self, sitting: Sitting) -> None:
        if sitting.outages:
            raise SetupError("\n".join(sitting.outages.values()))
        if sitting.capped:
            raise SetupError(f"It has used its {self.limits.tokens:,} tokens. Raise --max-tokens.")
        if not self.usage and all(reply["fault"] == "SLOW" for reply in sitting.replies):
            raise SetupError(
                "The model has not replied once in the time allowed. Check its server, "
                "lower --concurrency, or raise --seconds and THREADCREW_MODEL_SECONDS."
            )

    async def _fault(self, case: Case, turn: Turn, outcome: Outcome | Decided | None) -> str:
        match outcome:
            case None:
                return f"timed out after {self.limits.seconds:g} s"
            case Decided(calls):
                specialists = [soul.name for soul in self.team.roster(turn.channel, turn.person)[1:]]
                return decision_fault(case, calls, specialists)
            case Answer() if case.asserts and self.asserts:
                return await self.asserts.fault(case, outcome, turn.files)
            case Answer():
                return answer_fault(case, outcome)
        return f"{'asked back' if isinstance(outcome, Question) else 'gave up'}: {one_line(outcome.text)}"


def _turn(sitting: Sitting, thread: str, request: str, history: list[ChatLine]) -> Turn:
    """Each case has its own person and channel, so that what one remembers no other sees."""
    own = f"{sitting.case.split}/{sitting.case.name}"
    return replace(
        standalone_turn(f"evaluation:{sitting.case.split}/{thread}", request),
        person=Person(f"evaluation:{own}", NAME, admin=True),
        channel=f"evaluation:evaluation:{own}",
        request=[ChatLine("request", "person", NAME, request)],
        conversation=MemoryConversation(history),
        budget=sitting,
    )


def _history(case: Case) -> list[ChatLine]:
    idle = [text for number in range(1, case.filler + 1) for text in (f"Box {number} is packed.", "Good.")]
    return [
        ChatLine(f"line-{number}", "person", NAME, text)
        if by_person
        else ChatLine(f"line-{number}", "team", "", text)
        for number, (text, by_person) in enumerate(zip([*case.earlier, *idle], cycle([True, False])))
    ]
