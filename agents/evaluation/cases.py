"""The requests and their labels: the fixed set in `data/`, and the souls' examples."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict

from agents.catalogue import read_souls
from agents.evaluation import KINDS, OWN
from agents.evaluation.own_cases import CaseFile, read_case_files
from agents.seam import Cause, SetupError
from agents.souls.roster import delegates
from agents.souls.soul import LEAD, Soul

DATA = Path(__file__).parent / "data"
_NEEDS = {
    "asking": ["ask_user"],
    "code": ["coder"],
    "citations": ["researcher"],
    "chat": ["search_chat"],
    "silence": ["search_chat"],
    "reminders": ["schedule"],
}


class Case(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: str
    split: str
    id: str
    request: str
    earlier: tuple[str, ...] = ()
    """The thread so far: the person's line, the team's, and so on."""
    filler: int = 0
    """How many idle exchanges follow `earlier`."""
    elsewhere: str = ""
    """A request that the team gets first, in another thread of the same channel."""
    cause: Cause = "asked"
    standing: tuple[tuple[str, str], ...] = ()
    """The schedules that the person has: each one's request and cron expression."""

    to: frozenset[str] = frozenset()
    """The souls that the first step calls. None of them: the lead answers."""
    chain: bool = False
    """Another step has to follow, so a handoff is wrong."""
    unclear: bool = False
    facts: tuple[str, ...] = ()
    wrong: tuple[str, ...] = ()
    """What the answer must not hold, such as a value that was corrected later."""
    link: str = ""
    function: str = ""
    asserts: str = ""
    silent: bool = False
    due: str = ""
    """When the one schedule that is left must fire, as `labelled_timing` reads it."""
    file: CaseFile | None = None
    """For one of the operator's own, what its file holds."""

    @property
    def name(self) -> str:
        return f"{self.kind}/{self.id}"

    @property
    def first_decision_only(self) -> bool:
        return self.kind in ("routing", "asking")


def read_data(name: str) -> Any:
    return yaml.safe_load((DATA / f"{name}.yaml").read_text(encoding="utf-8"))


def fixed_cases() -> list[Case]:
    return [
        Case(kind=kind, split=split, id=name, **labels)
        for kind in KINDS
        for split, cases in read_data(kind).items()
        for name, labels in cases.items()
    ]


def own_cases(path: Path) -> list[Case]:
    labels = {"request", "facts", "wrong", "link", "silent", "cause"}
    return [
        Case(kind=OWN, split=OWN, id=name, file=file, **file.model_dump(include=labels))
        for name, file in read_case_files(path).items()
    ]


def chosen_cases(
    folder: Path, kinds: Collection[str], splits: Collection[str], own: Sequence[Case] = ()
) -> tuple[list[Case], dict[str, str]]:
    """The cases to run, and by name those that this team could not pass with any model, with the reason."""
    souls = read_souls(folder)
    cases = sorted([*fixed_cases(), *_examples(souls)], key=lambda case: KINDS.index(case.kind))
    cases = [case for case in [*cases, *own] if case.kind in kinds and case.split in splits]
    left_out = {case.name: reason for case in cases if (reason := _reason_to_skip(case, souls))}
    if len(left_out) == len(cases):
        reasons = "".join(f" {reason}." for reason in dict.fromkeys(left_out.values()))
        raise SetupError(f"There is no case to run.{reasons} Choose another --kind or --split.")
    return [case for case in cases if case.name not in left_out], left_out


def _examples(souls: Mapping[str, Soul]) -> Iterator[Case]:
    direct = delegates(souls[LEAD], souls)
    for name, soul in souls.items():
        ways = [name] if name in direct else [first for first in direct if name in _reachable(first, souls)]
        # Work for a soul further down starts with the one specialist that leads to it.
        to = frozenset(ways if len(ways) == 1 else [name]) - {LEAD}
        for number, request in enumerate(soul.examples, 1):
            yield Case(kind="routing", split="examples", id=f"{name}-{number}", request=request, to=to)


def _reachable(name: str, souls: Mapping[str, Soul]) -> list[str]:
    found = [name]
    for each in found:
        found += {*delegates(souls[each], souls), *souls[each].members}.difference(found)
    return found


def _reason_to_skip(case: Case, souls: Mapping[str, Soul]) -> str | None:
    lead = souls[LEAD]
    if case.file:
        return f"There is no soul {case.file.soul}" if case.file.soul not in ("", *souls) else None
    if case.first_decision_only and lead.pattern:
        return f"The {LEAD} is a pattern, which makes no first decision"
    needed = {*case.to, *_NEEDS.get(case.kind, ())}
    if case.elsewhere:
        needed.add("remember")
    reached = delegates(lead, souls) if case.first_decision_only else _reachable(LEAD, souls)
    missing = needed.difference(lead.tools, reached)
    return f"The {LEAD} cannot call {', '.join(sorted(missing))}" if missing else None
