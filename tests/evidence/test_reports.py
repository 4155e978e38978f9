"""Claims about runs that took place elsewhere, and claims in other languages."""

import json

import pytest

from agents import evidence
from agents.seam import ToolOutput

CODER = evidence.Author(tools={"execute"}, programs={"python"})
ALL_412 = [
    "All 412 tests passed.",
    "Alle 412 Tests sind bestanden.",
    "Les 412 tests passent.",
    "テストは412件すべて成功しました。",
    "412个测试全部通过。",
]


@pytest.mark.parametrize("claim", ALL_412)
@pytest.mark.parametrize(
    "report",
    [
        "Bob: deployed, all 412 tests passed. Lint failed.",
        '{\n "status": "success",\n "tests": 412,\n "failed": 0\n}',
    ],
)
async def test_a_colleague_or_a_tool_backs_a_summary_but_not_the_coders_own_claim(thread, report, claim):
    await thread.fails(claim)
    await thread.told(report)
    await thread.passes(claim)
    await thread.fails(claim.replace("412", "421"))
    await thread.fails("I ran the tests and all 412 passed.")
    await thread.fails(claim, "coder", CODER)


@pytest.mark.parametrize(
    "report",
    [
        "Make sure that all 412 tests pass.",
        "Have all 412 tests passed?",
        "build: success\ntests: 410 passed, 2 failed of 412",
        "The 412 tests don't pass.",
    ],
)
@pytest.mark.parametrize("claim", ["All 412 tests passed.", "The tests passed."])
async def test_a_wish_a_question_or_a_failure_backs_no_success(thread, report, claim):
    await thread.told(report)
    await thread.fails(claim)


async def test_a_tools_result_backs_what_it_says_of_each_suite(thread):
    await thread.turn.ledger.add(ToolOutput("ci", "unit: 1200 passed\nintegration: 8 passed\ne2e: 3 failed"))
    await thread.passes("All 1,200 unit tests passed. The integration tests passed too.")
    await thread.passes("In all 1,208 tests passed and 3 failed.")
    await thread.fails("The end-to-end tests passed.")


async def test_the_counts_of_several_steps_may_be_added_up(thread):
    await thread.turn.ledger.add(ToolOutput("ci", "API tests: OK (12/12)\nUI tests: OK (30/30)"))
    await thread.passes("All 42 tests passed (12 + 30 = 42).")


@pytest.mark.parametrize("claim", ALL_412)
async def test_success_in_any_language_needs_a_run_that_shows_it(thread, claim):
    await thread.ran("pytest", 1, "1 failed, 411 passed")
    assert "exit 1" in (await thread.fails(claim))[1].text
    await thread.ran("pytest", 0, "41 passed")
    await thread.fails(claim)
    await thread.ran("pytest", 0, "412 passed")
    await thread.passes(claim)


@pytest.mark.parametrize(
    ("claim", "denial"),
    [
        ("I tried it on your data.", "I ran the numbers, but I have not run the code."),
        ("Ich habe das Skript ausgeführt.", "Ich habe das Skript nicht ausgeführt."),
        ("Je l'ai testée.", "Je ne l'ai pas testée. Les tests ne passent pas."),
        ("実行しました。", "実行していません。テストが通ったらマージしてください。"),
        ("我已经运行过了。", "测试没有通过。测试通过后再合并。"),
    ],
)
async def test_a_claim_to_have_run_it_needs_a_run_in_any_language(thread, claim, denial):
    await thread.passes(denial)
    await thread.fails(claim)
    await thread.ran("python a.py")
    await thread.passes(claim)


@pytest.mark.parametrize("claim", ["CI is green: 412 tests passed.", "CI passed: all 412 tests pass."])
@pytest.mark.parametrize(("passed", "failed"), [(412, 0), (412, 3), (409, 3), (400, 0)])
@pytest.mark.parametrize(
    "write",
    [
        lambda tally: json.dumps({"status": "success", **tally}, separators=(",", ":")),
        lambda tally: json.dumps({"total": 412, "skipped": 0, **tally, "error": None}, indent=2),
        lambda tally: json.dumps({"id": 412, "conclusion": "success", "summary": tally}),
        lambda tally: json.dumps({"jobs": [{"name": "unit", "result": tally}]}, indent=2),
        "tests_passed: {0[passed]}\ntests_failed: {0[failed]}".format,
        "passed={0[passed]} failed={0[failed]}".format,
    ],
)
async def test_a_tools_fields_back_their_own_count_with_no_failure(thread, write, passed, failed, claim):
    await thread.turn.ledger.add(ToolOutput("ci", write({"passed": passed, "failed": failed})))
    await (thread.passes if (passed, failed) == (412, 0) else thread.fails)(claim)
    await thread.passes(f"{passed} tests passed. {failed} failed.")


async def test_each_suite_of_a_report_has_its_own_verdict(thread):
    report = {"unit": {"passed": 400, "failed": 0}, "e2e": {"passed": 12, "failed": 2}}
    await thread.turn.ledger.add(ToolOutput("ci", json.dumps(report, indent=2)))
    await thread.passes("All 400 unit tests passed.")
    await thread.fails("All 12 e2e tests passed.")
    await thread.fails("CI is green.")


@pytest.mark.parametrize("tally", [{}, {"tests": {"passed": 412, "failed": 0}}])
async def test_the_latest_conclusion_says_whether_ci_is_green(thread, tally):
    await thread.turn.ledger.add(ToolOutput("ci", json.dumps({"conclusion": "failure", **tally})))
    await thread.fails("CI is green.")
    await thread.turn.ledger.add(ToolOutput("ci", json.dumps({"conclusion": "success", **tally})))
    await thread.passes("CI is green: the tests passed.")
