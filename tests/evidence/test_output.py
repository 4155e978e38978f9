"""Results and commands that differ a little from the run, and the look-alikes that claim nothing."""

import pytest

from tests.evidence.test_illustrations import CODER
from tests.evidence.test_runs import block

PROGRAM = "def slug(text):\n    return '-'.join(text.lower().split()) or None\n\nprint(slug('Red Fox 12'))"
PIPELINE = "cut -d, -f2 sample.csv | sort -u | wc -l"


@pytest.fixture(autouse=True)
async def ran(thread):
    await thread.ran(
        "python slug.py", output="red-fox-12\nmean -7.256\nvalid True\n", code={"slug.py": PROGRAM}
    )
    await thread.ran(PIPELINE, output="3\n")


@pytest.mark.parametrize(
    "frame",
    [
        "It printed `{}`.",
        "Output: `{}`",
        "`slug('Red Fox 12')` returns `{}`.",
        "Dein Beispiel ergibt `{}`.",
        "Sur ton exemple, elle renvoie `{}`.",
        "結果は `{}` でした。",
        "结果是 `{}`。",
        "It returned `3` and `{}`.",
        "Bei mir kommt `{}` heraus.",
        "Here:\n" + block("{}\nvalid True", ""),
    ],
)
async def test_a_result_is_what_the_run_printed(thread, frame):
    await thread.passes(frame.format("red-fox-12"), "coder", CODER)
    assert "no run printed" in (await thread.fails(frame.format("red-fox12"), "coder", CODER))[0]


@pytest.mark.parametrize(
    "text",
    [
        "The mean came out as `7.256`.",
        block("valid True\nred-fox-12\nmean -7.256", ""),
        block(PIPELINE.replace("-f2", "-f3"), "bash"),
        block(PIPELINE.replace("-f2", "-f3"), ""),
        f"I counted them and used `{PIPELINE.replace('-u', '-n')}`.",
    ],
)
async def test_a_lost_sign_another_order_or_another_flag_is_a_fault(thread, text):
    await thread.fails(text, "coder", CODER)


@pytest.mark.parametrize(
    "text",
    [
        "It printed `'red-fox-12'`, and the mean came out as `-7.26`.",
        "It printed `red-fox…`.",
        "For empty text it returns `None`.",
        "It returns a `str`.",
        "`slug('Red Fox')` returns `red-fox`.",
        "With underscores it would give `red_fox_12`.",
        "The slugs are in `out/red-fox-12`.",
        "The old version returned `Red-Fox`.",
        f"Use `{PIPELINE.replace('-f2', '-f3')}` for the third column.",
        block("Slug  | red-fox-12\nMean  | -7.26\nValid | yes", ""),
    ],
)
async def test_a_description_or_a_suggestion_is_no_result(thread, text):
    await thread.passes(text, "coder", CODER)


@pytest.mark.parametrize(
    "text",
    [
        block("python slug.py --lower --ascii", "bash"),
        block(PIPELINE.replace("sample.csv", "data/orders.csv"), "bash"),
        "To list them:\n" + block(PIPELINE.replace("wc -l", "cat"), "bash"),
        block(f"{PIPELINE}\nless notes.txt", "bash"),
        "If the names are in the third column:\n" + block(PIPELINE.replace("-f2", "-f3"), "bash"),
        block(PIPELINE, "bash") + "\nFor the third column:\n" + block(PIPELINE.replace("-f2", "-f3"), "bash"),
    ],
)
async def test_a_command_that_is_adapted_for_the_reader_is_an_illustration(thread, text):
    assert "(not run)" in (await thread.passes(text, "coder", CODER)).text


@pytest.mark.parametrize(
    ("language", "text", "slip"),
    [
        ("sql", "SELECT name FROM foxes WHERE age > 2;", ("> 2", ">= 2")),
        ("yaml", "den:\n  foxes: 12\n  depth: 3\n  dry: true", ("12", "21")),
    ],
)
async def test_a_query_or_a_setting_is_shown_as_it_ran(thread, language, text, slip):
    await thread.ran(f"load den.{language}", code={f"den.{language}": text})
    await thread.passes(block(text, language), "coder", CODER)
    assert "changed after" in (await thread.fails(block(text.replace(*slip), language), "coder", CODER))[0]


async def test_commands_from_several_runs_may_share_a_block(thread):
    await thread.ran("make clean && make all")
    answer = await thread.passes(block(f"make clean\nmake all\n{PIPELINE}", "bash"), "coder", CODER)
    assert "not run" not in answer.text
