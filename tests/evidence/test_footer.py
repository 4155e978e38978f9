from dataclasses import replace

import pytest

from agents import evidence

PAGE = "https://host.example/prices"
RESEARCHER = evidence.Author(tools={"web_search", "read_page", "read_file"})
PROGRAM = {"a.py": "print(1)"}


async def posted(thread, text):
    return (await evidence.render_checked(text, thread.turn)).text


@pytest.mark.parametrize(
    "opening",
    [
        "Status: done\n\n",
        "**Status:** done\r\n",
        "**Status: Done.** ",
        "1. `Status: done`\n",
        "Status: failed — ",
        "## Status: blocked\n",
    ],
)
async def test_the_status_is_for_the_lead_alone(thread, opening):
    assert await posted(thread, f"{opening}Here it is.") == "Here it is."
    assert "Status" in await evidence.annotate(f"{opening}Here it is.", thread.turn, "coder")


@pytest.mark.parametrize(
    "text",
    [
        "Job 7:\nStatus: failed",
        "### Ticket 7\n\nStatus: done",
        "Status: done deals are up.",
        "```\nStatus: done\n```",
    ],
)
async def test_a_status_that_is_part_of_the_answer_stays(thread, text):
    assert await posted(thread, text) == text


async def test_a_status_alone_becomes_a_word(thread):
    assert await posted(thread, "Status: done") == "Done"


async def test_a_mended_failure_and_the_files_stay_out_of_the_footer(thread):
    await thread.ran("python a.py", 1, "Traceback\nKeyError", PROGRAM)
    await thread.ran("pytest -q", 1, "1 failed in 0.1s", PROGRAM)
    await thread.ran("python a.py", 0, "1\n2\n", PROGRAM, ["out/a.csv"])
    await thread.ran("pytest -q", 0, "...\n=== 3 passed in 0.1s ===\n", PROGRAM)
    await thread.ran("ls out")
    assert await posted(thread, "Fixed.") == "Fixed.\n\nRan `pytest -q` · exit 0 · `3 passed in 0.1s`"


@pytest.mark.parametrize(("failed", "later"), [("pytest", PROGRAM), ("python a.py", {})])
async def test_a_failure_that_was_not_mended_is_shown_under_a_later_success(thread, failed, later):
    await thread.ran(failed, 1, "KeyError", PROGRAM)
    await thread.ran("python b.py", code=later)
    lines = f"Ran `{failed}` · exit 1 · `KeyError`  \nRan `python b.py` · exit 0"
    assert await posted(thread, "Fixed.") == f"Fixed.\n\n{lines}"


async def test_a_citation_is_one_link(thread):
    await thread.read(PAGE, "It costs $9.", "Prices")
    assert (
        await posted(thread, f"It is [$9]({PAGE}).")
        == f"It is [$9]({PAGE}).\n\n**Sources:** [Prices]({PAGE})"
    )


@pytest.mark.parametrize("used", [set(), {"write_file"}, {"web_search"}])
async def test_the_footer_says_when_the_researcher_read_nothing(thread, used):
    assert await evidence.find_problems("It is $9.", thread.turn, "job", replace(RESEARCHER, used=used)) == []
    assert await posted(thread, "It is $9.") == "It is $9.\n\n*No source was read for this answer.*"
    thread.turn = replace(thread.turn, id="next")
    assert await posted(thread, "Hello.") == "Hello."


@pytest.mark.parametrize("used", [{"read_page"}, {"read_file"}, {"web_search"}, {"company_wiki"}])
async def test_a_researcher_that_read_something_gets_no_such_line(thread, used):
    await thread.read(PAGE, "It costs $9.")
    await evidence.find_problems("It is $9.", thread.turn, "job", replace(RESEARCHER, used=used))
    assert await posted(thread, "It is $9.") == "It is $9."


async def test_a_link_on_a_page_that_was_read_is_not_invented(thread):
    await thread.read(PAGE, "See [the terms](https://host.example/terms) for 30 more days.")
    await thread.passes("Read [the terms](https://host.example/terms).")
    await thread.fails("Read [the terms](https://host.example/terms-2).")
    assert "never read" in (await thread.fails("[The terms](https://host.example/terms) give 30 days."))[0]


async def test_a_link_from_a_persons_file_is_not_invented(thread):
    await thread.wrote("in/notes.md", "The plan: https://wiki.example/plan")
    await thread.passes("It is in [the wiki](https://wiki.example/plan).")


@pytest.mark.parametrize("path", ["out/a.png", "/workspace/out/a.png", "sandbox:/workspace/out/a.png"])
async def test_a_chart_is_attached_and_leaves_no_line_in_the_text(thread, path):
    assert (
        await posted(thread, f"Sales rose.\n\n![Sales]({path})\n\nThat is all.")
        == "Sales rose.\n\nThat is all."
    )


@pytest.mark.parametrize("text", ["Hello!", "Which of the 2 plans do you mean?"])
async def test_small_talk_from_a_lead_that_can_search_needs_no_source(thread, text):
    await evidence.find_problems(text, thread.turn, None, RESEARCHER)
    assert await posted(thread, text) == text


async def test_an_answer_is_sourced_only_if_it_cites_what_was_retrieved(thread):
    url = "https://forge.example/acme/shop/blob/0a1b2c3/cart.py"
    await thread.read(url, "def total(): ...")

    answer = await thread.passes(f"The sum is in [cart.py]({url}#L10-L20).")
    assert answer.sourced
    assert f"[cart.py]({url}#L10-L20)" in answer.text
    assert not (await thread.passes("The sum is in the cart.")).sourced
    assert not (await thread.fails("See [the cart](https://invented.example/cart)."))[1].sourced


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("python - <<'EOF'\nimport math\nprint(math.pi)\nEOF\n", "python - <<'EOF' …"),
        ("cat >a.py <<EOF\npass\nEOF\npython a.py", "cat >a.py <<EOF pass EOF python a.py"),
    ],
)
async def test_a_script_that_ends_a_command_stays_out_of_the_footer(thread, command, shown):
    await thread.ran(command)
    assert await posted(thread, "Here.") == f"Here.\n\nRan `{shown}` · exit 0"
