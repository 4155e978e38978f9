"""The results of a run, as a table and as a JSON file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from agents.evaluation import KINDS, OWN, SPLITS
from agents.evaluation.cases import Case
from agents.seam import SetupError, Usage

Verdict = Literal["passed", "failed", "timed out"]


@dataclass(frozen=True)
class Limits:
    seconds: float
    """The time limit of each case."""
    tokens: int
    """The token limit of the whole run."""
    concurrency: int


@dataclass(frozen=True)
class CaseResult:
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
    results: list[CaseResult] = field(default_factory=list)
    usage: list[Usage] = field(default_factory=list)
    """Every call of the run, those of unfinished cases too."""

    def add(self, result: CaseResult) -> None:
        self.results.append(result)
        self.save()

    def save(self) -> None:
        if not self.path:
            return
        document = {
            "complete": len(self.results) == self.planned,
            "limits": asdict(self.limits),
            **_totals(self.usage),
            "left_out": self.left_out,
            "cases": [_record(result) for result in self.results],
        }
        try:
            self.path.write_text(json.dumps(document, indent=2, ensure_ascii=False), encoding="utf-8")
        except OSError as error:
            raise SetupError(f"--json {self.path} cannot be written: {error.strerror}.") from error

    def report(self) -> str:
        splits = [split for split in SPLITS if any(result.case.split == split for result in self.results)]
        groups = {
            kind: [result for result in self.results if result.case.kind == kind] for kind in (*KINDS, OWN)
        }
        rows = [["", *splits]] + [
            [
                kind,
                *(_score([result for result in results if result.case.split == split]) for split in splits),
            ]
            for kind, results in (groups | {"all": self.results}).items()
            if results
        ]
        parts = ["\n".join(f"{row[0]:<10}" + "".join(f"{cell:>14}" for cell in row[1:]) for row in rows)]
        for split in splits:
            failed = [
                result for result in self.results if result.case.split == split and result.verdict != "passed"
            ]
            lines = sorted(f"  {result.case.name}: {result.why}" for result in failed)
            if lines:
                parts.append("\n".join([f"Failed, {split}:", *lines]))
        if self.left_out:
            parts.append("\n".join(["Left out:", *(f"  {n}: {why}." for n, why in self.left_out.items())]))
        if late := sum(result.verdict == "timed out" for result in self.results):
            parts.append(f"{late} timed out, and count as failed. --seconds gives each case longer.")
        return "\n\n".join(parts) + "\n"

    def spending(self) -> str:
        spent = _totals(self.usage)
        cost = "cost not reported" if spent["cost"] is None else f"${spent['cost']:.4f}"
        return (
            f"{spent['calls']} calls of {', '.join(spent['models'])}: "
            f"{spent['input_tokens']:,} tokens in, {spent['output_tokens']:,} out, {cost}."
        )


def _score(results: Sequence[CaseResult]) -> str:
    passed = sum(result.verdict == "passed" for result in results)
    return f"{passed}/{len(results)} {passed / len(results):>4.0%}" if results else "-"


def _totals(usage: Sequence[Usage]) -> dict[str, Any]:
    costs = [call.cost for call in usage if call.cost is not None]
    return {
        "models": sorted({call.model for call in usage}),
        "calls": len(usage),
        "input_tokens": sum(call.input_tokens for call in usage),
        "output_tokens": sum(call.output_tokens for call in usage),
        "cost": sum(costs) if costs else None,
    }


def _record(result: CaseResult) -> dict[str, Any]:
    return {
        **result.case.model_dump(include={"kind", "split", "id", "request"}),
        "verdict": result.verdict,
        "why": result.why,
        "seconds": round(result.seconds, 1),
        **_totals(result.usage),
        "replies": result.replies,
        "answer": result.answer,
    }
