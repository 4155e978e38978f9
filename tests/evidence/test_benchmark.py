"""The benchmark and the fit count what they claim to count."""

from agents.evidence.scoring.model import fitted
from benchmarks import citations
from benchmarks.evidence import cases, fit

CASE = {key: [] for key in ("thread", "tool_results", "runs", "actions", "files")} | {
    "by": "researcher",
    "question": "How deep is it?",
    "pages": [{"url": "https://lake.example/", "title": "", "text": "The lake is 48 m deep and 7 km long."}],
    "answer": "It is 7 km long, and 48 m deep [1](https://lake.example/).",
    "faults": [{"old": "48", "new": "84", "type": "figure"}],
}


def test_the_baseline_takes_a_citations_number_for_no_figure():
    assert not citations.baseline(CASE, CASE["answer"])
    assert citations.baseline(CASE, cases.twin(CASE, CASE["faults"][0]))


def test_the_fit_sees_a_right_answer_and_its_fault():
    right, wrong = fit.examples(CASE, fitted())
    assert not right.fails_anyway
    assert wrong.fails_anyway


def test_each_fault_changes_one_place_in_its_answer():
    for path in cases.ANSWERS.values():
        for case in cases.load(path):
            assert all(case["answer"].count(fault["old"]) == 1 for fault in case["faults"]), case["id"]
