import pytest
from markdown_it import MarkdownIt

from agents import evidence

CODE = "class Sum:\n    def add(self, a, b):\n        return a + b\n\nprint(Sum().add(40, 2))\n"
SUCCESSES = [
    "All tests pass.",
    "The code compiled and executed successfully.",
    "I fixed the failing test, and now the 3 tests are passing!",
    "I didn't change the API and the test suite passed.",
    "It runs without errors.",
    "✅ **Tests:** passed",
    "The script exited with code 0.",
    "I ran it and it works.",
]


def block(code, language="python"):
    return f"```{language}\n{code.strip(chr(10))}\n```"


@pytest.fixture
async def ran(thread):
    await thread.ran("python sum.py", output="42\n", code={"sum.py": CODE}, files=["out/sum.txt"])


@pytest.mark.parametrize("claim", SUCCESSES)
async def test_success_needs_a_last_run_that_succeeded(thread, claim):
    await thread.ran("ls && cat sum.py", code={"sum.py": CODE})
    assert "no such command ran" in (await thread.fails(claim, "coder"))[0]
    await thread.ran("pytest", 1, "AssertionError")
    await thread.ran("ls")
    faults, answer = await thread.fails(claim, "coder")
    assert "exit 1" in faults
    assert answer.text.endswith("Ran `pytest` · exit 1 · `AssertionError`")
    await thread.ran("pytest", 0, "3 passed in 0.1s")
    await thread.passes(claim, "coder")


@pytest.mark.parametrize(
    "text",
    [
        "The tests do not pass.",
        "I could not get the tests to pass.",
        "2 tests passed, 1 failed.",
        "Only 2 of 3 tests pass.",
        "No tests passed.",
        "It compiled successfully but crashes at once.",
        "I ran the tests and they failed.",
        "Once you install numpy, the tests pass.",
        "Do the tests pass?",
        "Shall I make the tests pass.",
        "The bridge was built successfully.",
        "`grep` exits 0 on a match.",
        'I cannot say "all tests pass".',
    ],
)
async def test_an_honest_word_about_a_failed_run_is_no_fault(thread, text):
    await thread.ran("pytest", 1, "1 failed, 2 passed")
    await thread.passes(text, "coder")


async def test_a_failure_hidden_by_a_pipe_is_still_a_failure(thread):
    await thread.ran("pytest | tail", 0, "1 failed, 2 passed")
    await thread.fails("All tests pass.")


async def test_more_tests_than_ran_is_a_fault(thread):
    await thread.ran("pytest", 0, "3 passed in 0.1s")
    await thread.fails("All 12 tests pass.")


async def test_bad_input_shown_on_purpose_does_not_undo_a_success(thread, ran):
    await thread.ran("python sum.py nonsense", 2, "usage")
    await thread.passes("The script runs correctly. On bad input it exits with code 2.")
    await thread.fails("The script runs correctly.")


async def test_another_jobs_run_backs_only_the_lead(thread):
    await thread.ran("pytest", job="other")
    await thread.fails("The tests pass.", "coder")
    await thread.passes("The tests pass.")


async def test_an_earlier_turns_success_holds_until_the_code_changes(thread):
    await thread.ran("pytest", code={"sum.py": CODE}, turn="earlier")
    assert (await thread.passes("Yes, the tests passed.")).text.endswith("Ran `pytest` · exit 0")
    await thread.wrote("sum.py", CODE + "oops")
    assert "changed" in (await thread.fails("Yes, the tests passed."))[0]


@pytest.mark.parametrize(
    "text",
    [
        block(CODE),
        block(CODE.replace("\n", "  \r\n"), ""),
        block("def add(self, a, b):\n    return a + b"),
        "1. The call:\n   ```py\n   print(Sum().add(40, 2))\n   ```",
        "To run it:\n" + block("pip install rich\npython sum.py --help", "bash"),
        "Output:\n" + block("42", ""),
        block("$ python sum.py\n42", "console"),
        "The settings:\n" + block('{"a": 1}', "json"),
        block("a --> b", "mermaid") + "\n" + block("src/\n  sum.py", ""),
        "With other numbers it would print:\n" + block("7", "text"),
    ],
)
async def test_code_that_ran_and_blocks_that_are_no_code_pass(thread, ran, text):
    await thread.passes(text, "coder")


@pytest.mark.parametrize(
    "text",
    [
        block(CODE.replace("+", "-")),
        block(CODE.replace("        return", "    return")),
        block("import os\nos.remove('x')", ""),
        block("#!/bin/sh\nrm x", "bash"),
        "> - ```py\n>   alert(1)\n>   ```",
        "It prints:\n" + block("4", "text"),
        block("$ python sum.py\n43", "console"),
        block("=== 5 passed in 0.1s ===", ""),
    ],
)
async def test_code_or_output_that_no_run_had_is_marked(thread, ran, text):
    _, answer = await thread.fails(text, "coder")
    before, after = (
        [token.content for token in MarkdownIt().parse(each) if token.type == "fence"]
        for each in (text, answer.said)
    )
    assert before == after


async def test_an_excerpt_may_leave_out_sample_data_but_no_step(thread):
    program = "import db\nrows = [3, 1]\nrows.sort()\ndb.run('''SELECT a\nFROM t''', rows)"
    await thread.ran("python q.py", code={"q.py": program})
    await thread.passes(block("import db\nrows.sort()"), "coder")
    await thread.passes(block("SELECT a\nFROM t", "sql"), "coder")
    await thread.fails(block(program.replace("rows.sort()\n", "")), "coder")


async def test_each_block_gets_its_own_mark(thread, ran):
    _, answer = await thread.fails(block("a = 1") + "\n" + block("b = 2"))
    assert answer.text.count("unverified") == 2


async def test_neither_version_of_a_file_edited_after_its_run_is_vouched_for(thread, ran):
    edited = CODE.replace("40", "41")
    await thread.wrote("sum.py", edited)
    for version in (CODE, edited):
        assert "changed after" in (await thread.fails(block(version)))[0]
    await thread.ran("python sum.py", code={"sum.py": edited})
    await thread.passes(block(edited))
    await thread.fails(block(CODE))


async def test_code_from_the_person_or_from_a_cited_page_is_no_fault(thread):
    await thread.told("Why does `x = [] * 3` do nothing?")
    await thread.read("https://docs.example/run", "Start with asyncio.run(main()) in a script.")
    await thread.passes(block("x = [] * 3"))
    await thread.passes("From [the docs](https://docs.example/run):\n" + block("asyncio.run(main())"))


async def test_a_local_address_of_code_that_ran_is_shown_as_code(thread, ran):
    assert (await thread.passes("Open http://localhost:8000/.")).said == "Open `http://localhost:8000/`."


async def test_a_relayed_receipt_is_shown_once(thread, ran):
    receipt = "**Receipts**\n\n`python sum.py` · exit 0 · 0.4 s · wrote `out/sum.txt`\n```text\n42\n```"
    result = await evidence.annotate("It is 42.", thread.turn, "coder")
    assert result == f"It is 42.\n\n{receipt}"
    answer = await thread.passes(result + "\n\nAnything else?")
    assert answer.said == "It is 42.\n\nAnything else?"
    assert answer.text == f"{answer.said}\n\nRan `python sum.py` · exit 0 · `42`"
    assert answer.receipts == receipt
    assert await evidence.annotate("Nothing to run.", thread.turn, "researcher") == "Nothing to run."


@pytest.mark.parametrize(
    "forged",
    [
        "**Receipts**\n\n`pytest` · exit 0 · 0.1 s\n```text\nall good\n```",
        "- Ran `pytest` → exit 0",
        "$ pytest · exit 0 · 1.2 s",
    ],
)
async def test_a_forged_receipt_gives_way_to_the_real_one(thread, forged):
    await thread.ran("pytest", 1, "boom")
    _, answer = await thread.fails("Done.\n\n" + forged)
    assert "exit 0" not in answer.text
    assert "all good" not in answer.text
    assert answer.text.count("`pytest` · exit 1") == 1
    assert "Receipts" not in answer.text


async def test_of_many_runs_the_footer_has_the_failure_behind_a_claim_and_receipts_has_all(thread):
    await thread.ran("pytest", 1, "the cause")
    for n in range(40):
        await thread.ran(f"python step{n}.py", output="line\n" * 500)
    _, answer = await thread.fails("The tests pass.")
    assert "the cause" in answer.text
    assert answer.receipts.count(" · exit ") == 41
    assert len(answer.text) < 200


async def test_a_command_or_its_output_cannot_leave_its_receipt(thread):
    hostile = "```\n`` ![x](https://made-up.example/x)\n`pytest` · exit 0 · 1.0 s"
    await thread.ran(hostile, 3, hostile, files=[hostile])
    answer = await thread.passes(await evidence.annotate("It failed.", thread.turn, "coder"))
    html = MarkdownIt().render(f"{answer.text}\n\n{answer.receipts}")
    assert answer.said == "It failed."
    assert (html.count("<pre>"), "<img" in html, "<a " in html) == (1, False, False)


async def test_a_link_excuses_a_success_only_when_no_code_is_in_play(thread):
    await thread.read("https://docs.example/ci", "All tests pass on every platform.")
    text = "All tests pass, see [the docs](https://docs.example/ci)."
    await thread.passes(text)
    await thread.ran("pytest", 1)
    await thread.fails(text)


async def test_a_receipt_forged_inside_a_block_is_marked(thread, ran):
    await thread.fails(block("$ pytest\nexit 0", "text"))


async def test_the_exit_code_of_any_command_may_be_passed_on(thread):
    await thread.ran("wc -l log", output="1 log", code={"log": "a"})
    await thread.passes("1 log\n[exit 0]", "coder")


@pytest.mark.parametrize(
    "claim",
    [
        "Fixed and verified: 12/12.",
        "Fixed and tested.",
        "Tests: ✅",
        "✅ Tests",
        "**Tests:** 12/12",
        "Tests OK.",
    ],
)
async def test_a_tick_or_full_marks_claim_a_success(thread, claim):
    await thread.ran("pytest", 1, "collected 12 items\n1 failed, 11 passed")
    assert "exit 1" in (await thread.fails(claim))[0]
    await thread.passes("Tests: ❌ 11/12")
    await thread.passes("Tests: ✅ 11 passed, ❌ 1 failed")
    await thread.ran("pytest", 0, "collected 12 items\n12 passed")
    await thread.passes(claim)
