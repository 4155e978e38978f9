"""The evidence check inside whole turns."""

import pytest

from tests.fakes.model import call
from tests.fakes.site import FakeSite, article
from tests.rig.scripts import on_both_databases, on_both_platforms, relay, requests_of, team

CODE = "print(sum(range(10)))\n"


@pytest.fixture
async def page(crew):
    text = ['The mill made 1,200 tonnes in 2019. Its owner said "we never looked back" that winter.'] * 3
    async with FakeSite({"/mill": article("The mill", *text)}) as site:
        crew.env["THREADCREW_FETCH_ALLOW"] = site.address
        yield site.url("/mill")


def researching(page, *answers, handoff=True):
    replies = iter(answers)
    return team(
        orchestrator=[call("researcher", task="The mill", handoff=handoff), relay],
        researcher=lambda r: next(replies) if "tonnes in 2019" in r.text else call("read_page", url=page),
    )


@on_both_databases
async def test_an_honest_answer_passes_with_no_extra_call_and_sources_shows_its_passage(crew, model, page):
    model.script = researching(page, f"It made 1200 tonnes [in 2019]({page}).")
    await crew.start()

    answer = await crew.ask("The mill?")
    assert "unverified" not in answer.text
    assert "Sources" in answer.text
    assert len(model.requests) == 3

    await crew.restart()
    assert "The mill made 1,200 tonnes" in (await crew.ask("sources", thread=answer.thread)).text


@pytest.mark.parametrize(
    ("claim", "handoff"),
    [
        ("It made 1,700 tonnes [in 2019]({}).", True),
        ("It made 1,700 tonnes [in 2019]({}).", False),
        ('The owner said "we always looked back" [then]({}).', True),
        ("See [this]({}-2).", False),
    ],
    ids=["figure", "relayed figure", "quotation", "relayed link"],
)
async def test_a_false_claim_goes_back_once_and_is_then_marked(crew, model, page, claim, handoff):
    model.script = researching(page, *[claim.format(page)] * 2, handoff=handoff)
    await crew.start()

    answer = await crew.ask("The mill?")

    assert answer.text.count("unverified") == 1
    assert f"{page}-2" not in answer.raw
    assert "failed the evidence check" in requests_of(model, "researcher")[-1].asked
    assert len(requests_of(model, "orchestrator")) == 2 - handoff


async def test_a_figure_that_returns_without_its_link_is_still_marked(crew, model, page):
    model.script = researching(page, f"[It]({page}) made 1,700 tonnes.", "It made 1,700 tonnes.")
    await crew.start()

    assert "1,700 tonnes (unverified" in (await crew.ask("The mill?")).text


async def test_the_footer_says_when_the_researcher_read_nothing(crew, model):
    model.script = team(
        orchestrator=call("researcher", task="The price", handoff=True), researcher="It is $9."
    )
    await crew.start()

    assert "No source was read" in (await crew.ask("The price?")).text


async def test_an_answer_that_is_mended_passes(crew, model, page):
    model.script = researching(page, f"[It]({page}) made 1,700 tonnes.", f"[It]({page}) made 1,200 tonnes.")
    await crew.start()

    answer = await crew.ask("The mill?")

    assert "1,700" in requests_of(model, "researcher")[-1].asked
    assert "1,200" in answer.text
    assert "unverified" not in answer.text


@on_both_platforms
async def test_only_a_link_of_this_thread_is_a_link_whichever_soul_writes_it(crew, model):
    link = "https://example.com/plans"
    model.script = lambda _: f"It is at {link}"
    await crew.start()

    assert link in (await crew.ask(f"Keep {link} in mind")).raw
    invented = await crew.ask("Where are the plans?")
    assert link not in invented.raw
    assert "unverified" in invented.text


@pytest.mark.parametrize("folder", ["article", "out"])
async def test_a_briefing_is_checked_and_attached(crew, model, page, folder):
    briefing = f"# Findings\n\nIt made 9,900 tonnes [in 2019]({page})."
    write = call("write_file", file_path=f"/workspace/{folder}/mill.md", content=briefing)
    model.script = team(
        orchestrator=call("researcher", task="The mill", handoff=True),
        researcher=[call("read_page", url=page), write, "See the briefing."],
    )
    await crew.start()

    answer = await crew.ask("Brief me")
    await crew.idle()

    assert b"unverified" in crew.answers(answer.thread)[-1].files["mill.md"]


@pytest.mark.parametrize(
    ("steps", "claim", "shown"),
    [
        ([], "Compiled and executed successfully.", ["unverified"]),
        ([call("execute", command="exit 3")], "All tests pass.", ["unverified", "exit 3"]),
        ([call("write_file", file_path="a.py", content=CODE)], f"```python\n{CODE}```", ["unverified"]),
        (
            [call("write_file", file_path="a.py", content=CODE), call("execute", command="python a.py")],
            f"```python\n{CODE.replace('10', '11')}```",
            ["unverified", "exit 0", "45"],
        ),
        ([], "`pytest` · exit 0 · 0.4 s", ["unverified"]),
        ([], "The chart is attached.", ["unverified"]),
    ],
    ids=["no run", "failed run", "never ran", "changed", "forged receipt", "no chart"],
)
async def test_no_false_word_about_code_reaches_the_thread_unmarked(crew, model, steps, claim, shown):
    replies = iter([*steps, claim, claim])
    model.script = team(orchestrator=call("coder", task="Sum", handoff=True), coder=lambda _: next(replies))
    await crew.start()

    answer = await crew.ask("Sum")

    assert [word for word in shown if word in answer.text] == shown
    assert next(replies, None) is None
