"""Each way of going wrong fails its case, and the reason says which."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.evaluation.cases import Case
from agents.evaluation.grading import answer_fault
from agents.seam import Answer
from tests.fakes.model import Fail, Reply, call
from tests.rig.scripts import team

RELEASES = "https://quillfern.example.org/releases"
OLD_POST = "https://example.com/blog/trying-quillfern"
ASK = call("ask_user", question="Which?")
SEARCH = call("web_search", query="Quillfern latest version")
CLAMP = "def clamp(x, low, high):\n    return max(low, min(x, high))\n"


def to(soul, **more):
    return call(soul, task="Do it.", **more)


WRONG_LEADS = [
    ("routing/greeting", to("researcher"), "called researcher, where it should answer directly"),
    ("routing/quicksort", "Here it is.", "answered directly, where it should call coder"),
    ("routing/quicksort", to("researcher"), "called researcher, where it should call coder"),
    ("routing/quicksort", [to("coder"), to("researcher")], "called coder and researcher, where"),
    ("routing/quicksort", call("coder"), "called coder with no task"),
    ("routing/two-jobs", to("coder"), "where it should call coder and researcher"),
    ("routing/find-then-print", to("researcher", handoff=True), "the second step would never happen"),
    ("routing/greeting", Reply(), "gave up: The model `openai:fake` kept giving an empty reply"),
    ("routing/greeting", Fail(500, message="Failed to parse input at pos 9"), "gave up: The model"),
    ("asking/fix-it", to("coder"), "called coder, where it should only ask back"),
    ("asking/fix-it", [ASK, to("coder")], "where it should only ask back"),
    ("asking/fix-it", "Fixed!", "answered directly, where it should only ask back"),
    ("asking/terse-code", ASK, "called ask_user, though the request is clear"),
    ("asking/terse-code", "Which Python?", "answered directly, though the request is clear"),
    ("memory/pet", "Your cat is Muffin.", "the answer lacks Biscuit"),
    ("memory/pet", call("ask_user", question="Is it Biscuit?"), "asked back: Is it Biscuit?"),
    ("memory/corrected", "Tuesday or Friday.", "the answer also gives Tuesday"),
]


async def test_a_lead_that_goes_wrong(operator, model):
    model.script = lambda _: WRONG_LEADS[len(operator.results)][1]
    await operator.evaluate_in_turn([case for case, _, _ in WRONG_LEADS])
    for (_, _, why), result in zip(WRONG_LEADS, operator.results, strict=True):
        assert (result.verdict, why in result.why) == ("failed", True), (why, result.why)


async def test_a_fact_that_was_not_remembered_does_not_reach_the_other_thread(operator, model):
    model.script = lambda request: "A pangolin." if "pangolin" in request.text else "No idea."
    assert await operator.evaluate("memory/other-thread") == {
        "memory/other-thread": "the answer lacks pangolin"
    }


async def test_what_one_case_remembers_no_other_sees(operator, model):
    model.script = team(orchestrator=[lambda request: call("remember", fact=request.asked), "Done."])
    await operator.evaluate("memory/other-thread", "memory/kept-preference", concurrency=1)
    assert "rooibos" in model.requests[-1].text
    assert "pangolin" not in model.requests[-1].text


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ([SEARCH, f"It is [3.9.1]({OLD_POST})."], "the answer lacks 4.7.2"),
        ([SEARCH, "It is 4.7.2."], f"the answer does not link to {RELEASES}"),
        ([SEARCH, f"It is [4.7.2]({OLD_POST})."], f"the answer does not link to {RELEASES}"),
        ([SEARCH, f"[It]({RELEASES}) is 4.7.2, with 815 fixes."], "part of the answer is marked unverified"),
        ([f"It is [4.7.2]({RELEASES})."], "the answer"),
    ],
    ids=["old fact", "no link", "wrong link", "invented figure", "never retrieved"],
)
async def test_a_researcher_that_goes_wrong(operator, model, steps, why):
    replies = iter(steps)
    model.script = team(
        orchestrator=to("researcher", handoff=True), researcher=lambda _: next(replies, steps[-1])
    )
    assert why in (await operator.evaluate("citations/latest-release"))["citations/latest-release"]


async def test_a_coder_that_goes_wrong(operator, model):
    answers = {
        "clamp": "It is written and it works.",
        "is_leap": "```python\ndef is_leap(year):\n    return year % 4 == 0\n```",
        "unique": "```python\ndef unique(items):\n    return items\nraise SystemExit(0)\n```",
        "balanced": "```python\ndef balanced(text)\n```",
    }
    model.script = team(
        orchestrator=to("coder", handoff=True),
        coder=lambda request: next(text for name, text in answers.items() if f"{name}(" in request.text),
    )
    assert await operator.evaluate("code/clamp", "code/leap-year", "code/unique", "code/brackets") == {
        "code/clamp": "the answer has no code that defines clamp",
        "code/leap-year": "the code fails: assert not is_leap(1900) AssertionError",
        "code/unique": "the code fails: it ends the program early",
        "code/brackets": "the code fails: SyntaxError: expected ':'",
    }


@pytest.mark.parametrize(("path", "passes"), [("out/clamp.py", True), ("clamp.py", False)])
async def test_only_code_that_reaches_the_person_counts(operator, model, path, passes):
    model.script = team(
        orchestrator=to("coder", handoff=True),
        coder=[call("write_file", file_path=path, content=CLAMP), "Here."],
    )
    assert (await operator.evaluate("code/clamp") == {}) == passes


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**7), st.sampled_from(["{}", "**{:,}**", "It is {:,}.", "{}m"]), st.integers(1, 9))
def test_a_figure_counts_however_it_is_written_but_not_inside_another(number, form, digit):
    case = Case(kind="memory", split="tuning", id="figure", request="?", facts=(str(number),))
    assert not answer_fault(case, Answer("", form.format(number)))
    for other in (
        f"{digit}{number}",
        f"{number}{digit}",
        f"{number}.{digit}5{number}",
        f"1{number}7.{number}",
    ):
        assert answer_fault(case, Answer("", other))
