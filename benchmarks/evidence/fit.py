"""Fits the weights with which the evidence check judges figures, and writes them to its `weights.json`.

The cases are cut in two. Each half fits the scores of copies and of derivations, and describes the other half's
figures with them, so that the verdict is fitted to scores as they come out on unseen text.
"""

import asyncio
import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import takewhile
from operator import eq
from pathlib import Path

import click
import numpy as np

from agents.evidence.answer_figures import AnswerFigures
from agents.evidence.figure_check import FigureCheck
from agents.evidence.reading import Reading, read
from agents.evidence.scoring.model import WEIGHTS, Features, Floats, Linear, Model, Network, softmax
from agents.evidence.scoring.verdict import features
from benchmarks.evidence.cases import ANSWERS, PUBLIC_SETS, Case, load, turn_of, twin
from benchmarks.evidence.derivations import MOST_FEATURES, fit_derivations, unfitted
from benchmarks.evidence.networks import averaged, fit_network
from benchmarks.evidence.variations import variations

FIGURE_FAULTS = ("figure", "arithmetic", "misplaced", "untyped")
FOLDS = 5
PUBLIC_WEIGHT = 15
"""What a missed fault in a public set counts for. These sets are small, and are the only real text."""
INSTRUCTED_WEIGHT = 3
"""The same for an answer that follows its soul's instructions. These raise few false alarms, so they can bear more."""
UNFITTED = Network({}, np.zeros((0, 1)), np.zeros(0))


@dataclass
class Example:
    """All figures of a right answer, or those that a fault has changed."""

    case: Case
    fault: dict[str, str] | None
    figures: list[Features]
    """Those that have to be weighed."""
    fails_anyway: bool


def weighted(cases: Sequence[Case], weight: float) -> list[Case]:
    return [case | {"weight": weight} for case in cases]


def check_of(case: Case, text: str, model: Model) -> FigureCheck:
    async def read_in_turn() -> Reading:
        return await read(text, await turn_of(case))

    reading = asyncio.run(read_in_turn())
    answer = AnswerFigures(reading.sentences, reading.evidence, reading.code)
    return FigureCheck(answer, (), model)


def fit_copies(cases: Sequence[Case]) -> Network:
    """In a right answer, a figure comes from a place that has its value or, if there is none, is no copy."""
    model = Model(UNFITTED, unfitted(), UNFITTED)
    found = [
        each for case in cases for each in check_of(case, case["answer"], model).explained.copying.values()
    ]

    def slope(index: int, scores: Floats) -> Floats:
        chances, agreeing = softmax(scores), found[index].agreeing
        fits = np.arange(len(scores)) < agreeing
        support = chances * np.append(fits[:-1], 0.02 if agreeing else 1) + 1e-30
        slopes: Floats = support / support.sum() - chances
        return slopes

    return fit_network([each.pieces for each in found], slope, hidden=24, epochs=15, decay=1e-3, dropout=0.3)


def fit_scores(cases: Sequence[Case]) -> Model:
    """What a derivation may build on depends on the weights, so the problems are posed twice."""
    model, squares = Model(fit_copies(cases), unfitted(), UNFITTED), np.full(MOST_FEATURES, 0.5)
    for chosen, epochs in ((cases[::3], 1), (cases, 2)):
        checks = (check_of(case, case["answer"], model) for case in chosen)
        found = [each for check in checks for each in check.explained.derivations.values()]
        found = [each for each in found if not each.problem.target.claim.is_estimate]
        fit_derivations(found, model.derivations, squares, epochs)
    return replace(model, derivations=Linear.of(named(model.derivations)))


def named(weights: Linear) -> Features:
    return {name: float(weights.values[row]) for name, row in weights.rows.items()}


def examples(case: Case, model: Model) -> Iterator[Example]:
    answer = case["answer"]
    for fault in [None, *(fault for fault in case["faults"] if fault["type"] in FIGURE_FAULTS)]:
        text = twin(case, fault) if fault else answer
        check = check_of(case, text, model)
        claims = [claim for claim in check.answer.weighed if not claim.sentence.marked]
        if fault:
            start, end = changed(answer, text)
            # A wrong unit stands just after its figure.
            claims = [one for one in claims if start - 2 - len(one.text) <= one.position <= end]
        settled = {claim: check.settled(claim) for claim in claims}
        described = [features(claim, check.explained) for claim in claims if settled[claim] is None]
        yield Example(case, fault, described, any(settled.values()))


def changed(old: str, new: str) -> list[int]:
    """Return where the one edit that made `new` starts and ends in it."""
    start, from_end = (len([*takewhile(bool, map(eq, old[::step], new[::step]))]) for step in (1, -1))
    return sorted([start, len(new) - from_end])


def fit_half(own: Sequence[Case], other: Sequence[Case]) -> tuple[Model, list[Example]]:
    model = fit_scores(own)
    return model, [example for case in [*other, *variations(other)] for example in examples(case, model)]


def fit_verdict(found: Sequence[Example], seeds: int = 3) -> Network:
    """A text is wrong if any one of its figures is."""
    found = [each for each in found if each.figures and not each.fails_anyway]

    def slope(index: int, scores: Floats) -> Floats:
        wrong: Floats = 1 / (1 + np.exp(-scores.clip(-30, 30)))
        if not found[index].fault:
            return -wrong
        all_right = np.prod(1 - wrong)
        weight: float = found[index].case["weight"]
        return weight * wrong * float(all_right / (1 - all_right + 1e-12))

    groups = [each.figures for each in found]
    fits = (fit_network(groups, slope, hidden=48, epochs=10, decay=5e-5, seed=seed) for seed in range(seeds))
    return averaged([*fits])


def unseen_scores(found: Sequence[Example]) -> Floats:
    """Score each text's worst figure with a verdict that was fitted without its case."""
    ids = list(dict.fromkeys(each.case["id"] for each in found))
    folds = {name: index % FOLDS for index, name in enumerate(ids)}
    networks = [
        fit_verdict([each for each in found if folds[each.case["id"]] != fold]) for fold in range(FOLDS)
    ]
    scores = [networks[folds[each.case["id"]]].scores(each.figures).max(initial=-99) for each in found]
    return np.where([each.fails_anyway for each in found], 99, scores)


def write(models: Sequence[Model], verdict: Network) -> None:
    """Store the mean of the halves' scores, with one feature on each line."""
    halves = [named(model.derivations) for model in models]
    names = sorted({name for half in halves for name in half})
    means = {name: float(np.mean([half.get(name, 0) for half in halves])) for name in names}
    stored: dict[str, object] = {
        "derivations": {name: round(mean, 2) for name, mean in means.items() if abs(mean) >= 0.03}
    }
    for key, network in (("copies", averaged([model.copies for model in models])), ("verdict", verdict)):
        inner = dict(zip(network.rows, (network.inner.round(3) + 0).tolist(), strict=True))
        stored[key] = [inner, network.outer.round(3).tolist()]
    WEIGHTS.write_text(json.dumps(stored, separators=(",", ":")).replace(',"', ',\n"') + "\n", "utf-8")


@click.command(help=__doc__ or "")
@click.argument("public", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--alarms", default=0.045, show_default=True, help="The share of `natural` that may fail.")
def main(public: Path, alarms: float) -> None:
    """PUBLIC is the folder of the three public sets, of which only the odd lines are read."""
    answers = weighted(load(ANSWERS["natural"]), 1)
    cases = answers + weighted(load(ANSWERS["instructed"]), INSTRUCTED_WEIGHT)
    for name in PUBLIC_SETS:
        cases += weighted(load(public / f"{name}.jsonl")[::2], PUBLIC_WEIGHT)
    halves = [cases[::2], cases[1::2]]
    with ProcessPoolExecutor(2) as pool:
        models, described = zip(*pool.map(fit_half, halves, halves[::-1]), strict=True)
    found = [example for half in described for example in half]
    whole = {(case["id"], case["answer"]) for case in answers}
    is_right = [not each.fault and (each.case["id"], each.case["answer"]) in whole for each in found]
    threshold = float(np.quantile(unseen_scores(found)[is_right], 1 - alarms))
    verdict = fit_verdict(found)
    verdict.inner[verdict.rows["always"], 0] -= threshold
    write(models, verdict)
    click.echo(f"Fitted to {len(cases)} cases. Wrote {os.path.relpath(WEIGHTS)}.")


if __name__ == "__main__":
    main()
