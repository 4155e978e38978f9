import pytest
from markdown_it import MarkdownIt

from agents import evidence
from tests.evidence.test_runs import block

CODER = evidence.Author(tools={"execute"}, programs={"python", "bash", "node"})
SOLUTION = "def add(item, items=[]):\n    return [*items, item]"


@pytest.mark.parametrize(
    "text",
    [
        block("SELECT email FROM users;", "sql"),
        block("FROM python:3.12\nCOPY . .", "dockerfile"),
        block("pip install rich", "bash"),
        block("fn main() {}", "rust"),
        "Usage:\n" + block("python3 flatten.py <config.json>", ""),
        "Call it like this:\n" + block("add(1)"),
        "This is a classic pitfall. The list is shared:\n" + block(SOLUTION),
        block(f"# Wrong\n{SOLUTION}"),
        block(">>> 0.1 + 0.2\n0.30000000000000004"),
        "For example:\n" + block("print([[]] * 2)") + "\nIt prints:\n" + block("[[], []]", "text"),
        "1. Install:\n   ```sh\n   pip install rich\n   ```\n2. Enjoy.",
    ],
)
async def test_an_illustration_is_posted_with_one_quiet_label(thread, text):
    answer = await thread.passes(text, "coder", CODER)
    relayed = await thread.passes(await evidence.annotate(text, thread.turn, "coder"))
    assert relayed.text == answer.text
    assert MarkdownIt().render(answer.text).count("<p><em>(not run)</em></p>") == 1


@pytest.mark.parametrize(
    "text", [block(SOLUTION), "An example:\n" + block(SOLUTION), block("alert(1)", "js")]
)
async def test_a_solution_must_run_if_its_author_can_run_it(thread, text):
    assert "not run" in (await thread.passes(text, "researcher")).text
    assert "never ran" in (await thread.fails(text, "coder", CODER))[0]
    assert "unverified" in (await evidence.render_checked(text, thread.turn)).text


async def test_the_coder_cannot_label_its_own_solution(thread):
    assert await evidence.find_problems(f"{block(SOLUTION)}\n*(not run)*", thread.turn, "coder", CODER)


async def test_code_that_answers_a_why_is_an_illustration(thread):
    thread.asked("Why do my calls share one list?")
    await thread.passes(block(SOLUTION), "coder", CODER)


async def test_a_usage_line_beside_the_solution_has_the_only_label(thread):
    await thread.ran("python add.py", code={"add.py": SOLUTION})
    answer = await thread.passes(f"{block(SOLUTION)}\n\n{block('add(2)')}", "coder", CODER)
    assert answer.text.endswith("add(2)\n```\n*(not run)*\n\nRan `python add.py` · exit 0")
    assert answer.text.count("not run") == 1


async def test_a_how_to_has_one_line_for_all_its_snippets(thread):
    text = f"{block('apt update', 'sh')}\n\nThen:\n\n{block('apt install jq', 'sh')}"
    assert (await thread.passes(text)).text == f"{text}\n\n*The code above was not run.*"
