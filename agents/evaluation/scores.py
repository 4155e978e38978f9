"""The marks of a run, as a table and as a JSON file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from agents.evaluation import KINDS, SPLITS
from agents.evaluation.cases import Case
from agents.seam import SetupError, Usage

Verdict = Literal["passed", "failed", "timed out"]


@dataclass(frozen=True)
class Limits:
    seconds: float
    """For each case."""
    tokens: int
    """For the whole run."""
    concurrency: int


@dataclass(frozen=True)
class Mark:
    case: Case
    verdict: Verdict
    why: str
    seconds: float
    usage: Sequence[Usage]
    replies: Sequence[Mapping[str, Any]]
    """What the models said and called, in order."""
    answer: str


@dataclass
class Scores:
    limits: Limits
    planned: int
    left_out: Mapping[str, str]
    path: Path | None
    marks: list[Mark] = field(default_factory=list)
    usage: list[Usage] = field(default_factory=list)
    """Every call of the run, those of unfinished cases too."""

    def add(self, mark: Mark) -> None:
        self.marks.append(mark)
        self.save()

    def save(self) -> None:
        if not self.path:
            return
        results = {
            "complete": len(self.marks) == self.planned,
            "limits": asdict(self.limits),
            **_totals(self.usage),
            "left_out": self.left_out,
            "cases": [_record(mark) for mark in self.marks],
        }
        try:
            self.path.write_text(json.dumps(results, indent=2, ensure_ascii=False), encoding="utf-8")
        except OSError as error:
            raise SetupError(f"--json {self.path} cannot be written: {error.strerror}.") from error

    def report(self) -> str:
        splits = [split for split in SPLITS if any(mark.case.split == split for mark in self.marks)]
        groups = {kind: [mark for mark in self.marks if mark.case.kind == kind] for kind in KINDS}
        rows = [["", *splits]] + [
            [kind, *(_score([mark for mark in marks if mark.case.split == split]) for split in splits)]
            for kind, marks in (groups | {"all": self.marks}).items()
            if marks
        ]
        parts = ["\n".join(f"{row[0]:<10}" + "".join(f"{cell:>14}" for cell in row[1:]) for row in rows)]
        for split in splits:
            failed = [mark for mark in self.marks if mark.case.split == split and mark.verdict != "passed"]
            lines = sorted(f"  {mark.case.name}: {mark.why}" for mark in failed)
            parts += ["\n".join([f"Failed, {split}:", *lines])] if lines else []
        if self.left_out:
            parts.append("\n".join(["Left out:", *(f"  {n}: {why}." for n, why in self.left_out.items())]))
        if late := sum(mark.verdict == "timed out" for mark in self.marks):
            parts.append(f"{late} timed out, and count as failed. --seconds gives each case longer.")
        return "\n\n".join(parts) + "\n"

    def spending(self) -> str:
        spent = _totals(self.usage)
        cost = "cost not reported" if spent["cost"] is None else f"${spent['cost']:.4f}"
        return (
            f"{spent['calls']} calls of {', '.join(spent['models'])}: "
            f"{spent['input_tokens']:,} tokens in, {spent['output_tokens']:,} out, {cost}."
        )


def _score(marks: Sequence[Mark]) -> str:
    passed = sum(mark.verdict == "passed" for mark in marks)
    return f"{passed}/{len(marks)} {passed / len(marks):>4.0%}" if marks else "-"


def _totals(usage: Sequence[Usage]) -> dict[str, Any]:
    costs = [call.cost for call in usage if call.cost is not None]
    return {
        "models": sorted({call.model for call in usage}),
        "calls": len(usage),
        "input_tokens": sum(call.input_tokens for call in usage),
        "output_tokens": sum(call.output_tokens for call in usage),
        "cost": sum(costs) if costs else None,
    }


def _record(mark: Mark) -> dict[str, Any]:
    return {
        **mark.case.model_dump(include={"kind", "split", "id", "request"}),
        "verdict": mark.verdict,
        "why": mark.why,
        "seconds": round(mark.seconds, 1),
        **_totals(mark.usage),
        "replies": mark.replies,
        "answer": mark.answer,
    }
