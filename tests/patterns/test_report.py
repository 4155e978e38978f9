import asyncio
from datetime import UTC, datetime
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.patterns.report.article import page
from agents.seam import Answer, Failure, Progress
from tests.fakes.model import Fail, call
from tests.patterns.scripts import (
    PASS,
    STAGES,
    address,
    collect,
    fact,
    plan,
    question_in,
    reject,
    search,
    write,
)

MARKDOWN, HTML = "article/heat-pumps.md", "article/heat-pumps.html"
BROKEN = Fail(400)
SIX = ["Norway", "France", "Italy", "Spain", "Poland", "Sweden"]


async def report(room, options="", **scripts):
    if options:
        stages = ", ".join(name.replace("_", "-") for name in STAGES)
        room.soul("report", f"pattern: report\nmembers: [{stages}]\noptions: {{{options}}}")
    await room.open(**STAGES | scripts)
    return await room.say("How do heat pumps sell?", to="report")


async def test_a_report_is_a_summary_and_two_files_that_agree(room):
    answer = await report(room)

    assert answer.text.startswith("**Heat pumps**\n\nSales are steady.\n\nThe full report is attached")
    assert set(room.files) == {MARKDOWN, HTML}
    assert room.files[HTML] == page("Heat pumps", room.files[MARKDOWN])
    assert room.files[MARKDOWN].endswith(
        f"France sold [1,200 heat pumps]({address('France')}).\n\n**Sources**\n"
        f"1. [Sales in Norway]({address('Norway')})\n2. [Sales in France]({address('France')})\n"
    )
    assert len(room.cast.calls) == 8


async def test_each_stage_gets_what_it_needs(room):
    altered = f"# Heat pumps\n\nNorway sold [9,000 heat pumps]({address('Norway')}).\n\n{fact('France')}"
    await report(
        room, report_writer=[altered, altered, write], report_reviewer=[reject("Mend Norway."), PASS]
    )

    [analyst], (first, _, second) = room.cast.seen_by("report-analyst"), room.cast.seen_by("report-writer")
    reviewer = room.cast.seen_by("report-reviewer")[0].asked
    assert fact("Norway") in analyst.asked
    assert "How do heat pumps sell?" in first.asked
    assert "The sources agree." in first.asked
    assert "France sold 1,200 heat pumps last winter." in reviewer
    assert "9,000 could not be found" in reviewer
    assert "Mend Norway." in second.asked
    assert altered in second.asked
    assert "9,000" not in room.files[MARKDOWN]


async def test_what_stays_wrong_is_marked_once_in_the_summary_and_both_files(room):
    draft = (
        f"Norway sold [9,000 heat pumps]({address('Norway')}). Prices [fell](https://example.com/invented).\n\n"
        f"## France\n\nFrance sold 1,200 heat pumps [1].\n\n## Sources\n\n1. {address('France')}"
    )
    answer = await report(room, report_writer=draft)

    for text in (answer.text, room.files[MARKDOWN], room.files[HTML]):
        assert text.count("unverified") == 2
        assert text.count("Sources") == 1
        assert "example.com/invented" not in text
    assert room.files[HTML] == page("Heat pumps", room.files[MARKDOWN])


async def test_six_branches_are_in_flight_at_once_and_their_progress_is_shown(room):
    barrier = asyncio.Barrier(6)

    async def together(query):
        await barrier.wait()
        return search(query)

    room.tavily.script = together
    await asyncio.wait_for(report(room, report_planner=plan(*SIX, "norway ", "Past the cap")), 60)

    assert sorted(room.tavily.queries) == sorted(SIX)
    assert all(address(place) in room.files[MARKDOWN] for place in SIX)
    shown = [event.text for event in room.events if isinstance(event, Progress)]
    assert [text for text in shown if "parts" in text] == [f"{n} of 6 parts done" for n in range(7)]
    assert "done: Italy" in shown


@pytest.mark.parametrize("trouble", ["its model fails", "it answers from memory", "no hit", "search is down"])
async def test_a_branch_without_a_source_is_a_stated_gap(room, trouble):
    def collector(request):
        if question_in(request) == "Norway":
            return collect(request)
        if trouble == "its model fails":
            return BROKEN
        return "France sold plenty." if request.results or "memory" in trouble else collect(request)

    room.tavily.script = lambda q: search(q) if q == "Norway" else [] if trouble == "no hit" else Fail(401)
    answer = await report(room, report_collector=collector)

    assert "Not covered:\n- **France**" in answer.text
    assert "## Not covered\n\n- **France**" in room.files[MARKDOWN]
    assert "plenty" not in room.cast.seen_by("report-writer")[0].text


async def test_with_nothing_collected_no_report_is_written(room):
    outcome = await report(room, report_collector="I just know.")

    assert isinstance(outcome, Failure)
    assert "nothing was collected" in outcome.text
    assert not room.files


async def test_a_group_can_be_the_collector(room):
    room.group("relay", "scout", name="report-collector")
    answer = await report(room, scout=lambda r: collect(r) if question_in(r) == "Norway" else "I just know.")

    assert address("Norway") in room.files[MARKDOWN]
    assert "Not covered:\n- **France**" in answer.text


@pytest.mark.parametrize("empty", [plan(), plan(" "), plan(kind="revise"), "I have no plan."])
async def test_an_empty_plan_falls_back_to_the_question(room, empty):
    room.tavily.script = search("Norway")
    collector = [collect, fact("Norway")]

    assert isinstance(await report(room, report_planner=empty, report_collector=collector), Answer)
    assert room.tavily.queries == ["How do heat pumps sell?"]


async def test_a_draft_that_never_passed_says_so_at_the_top_after_three_revisions(room):
    answer = await report(room, report_reviewer=reject("Too vague."))

    assert len(room.cast.seen_by("report-writer")) == 4
    for text in (answer.text, room.files[MARKDOWN]):
        assert text.startswith("**This draft did not pass review.** Too vague.")


@pytest.mark.parametrize(
    ("scripts", "stated"),
    [
        ({"report_analyst": BROKEN}, "not compared with each other"),
        ({"report_reviewer": BROKEN}, "did not pass review.** The reviewer gave no verdict"),
        ({"report_writer": [write, BROKEN], "report_reviewer": reject("No.")}, "The writer did not finish"),
    ],
)
async def test_a_late_stage_that_fails_is_stated_and_the_draft_is_kept(room, scripts, stated):
    assert stated in (await report(room, **scripts)).text
    assert stated in room.files[MARKDOWN]
    assert address("Norway") in room.files[MARKDOWN]


async def test_without_a_writer_the_findings_are_given(room):
    outcome = await report(room, report_writer=BROKEN)

    assert isinstance(outcome, Failure)
    assert address("Norway") in outcome.text


async def test_a_second_report_starts_clean_and_keeps_the_first_ones_files(room):
    await report(room, report_planner=[plan("Norway"), plan("Italy")])
    first = room.files[MARKDOWN]

    await room.say("Now Italy", to="report")

    assert "Norway" not in room.cast.seen_by("report-writer")[1].text
    assert room.files[MARKDOWN] == first
    assert "Italy" in room.files["article/heat-pumps-2.md"]


@pytest.mark.parametrize("to", ["report", None])
async def test_make_it_shorter_revises_without_searching_again(room, to):
    await report(room)
    room.cast.update(
        orchestrator=call("report", task="Shorten the report", handoff=True),
        report_planner=plan("A needless question", kind="revise"),
        report_writer=f"# Heat pumps\n\n{fact('Norway')}",
    )
    before = len(room.cast.calls)

    await room.say("Make it shorter", to=to)

    assert room.cast.order[before + (not to) :] == ["report-planner", "report-writer", "report-reviewer"]
    assert "The report in hand" in room.cast.seen_by("report-planner")[1].asked
    task = room.cast.seen_by("report-writer")[1].asked
    assert all(part in task for part in ("How do heat pumps sell?", "Sales are steady.", "now asks"))
    assert set(room.files) == {MARKDOWN, HTML}
    assert "France" not in room.files[MARKDOWN] + room.files[HTML]


async def test_extending_a_report_collects_only_what_it_lacks(room):
    await report(room, report_planner=[plan("Norway"), plan("Norway", "Italy", kind="extend")])

    await room.say("Add Italy", to="report")

    assert room.tavily.queries == ["Norway", "Italy"]
    assert address("Norway") in room.files[MARKDOWN]
    assert address("Italy") in room.files[MARKDOWN]


@pytest.mark.parametrize("stage", STAGES)
async def test_what_the_person_adds_at_any_stage_changes_the_report(room, stage):
    def planner(request):
        return plan("Italy", kind="extend") if "Add Italy" in request.text else plan("Norway")

    scripts = STAGES | {"report_planner": planner}

    def interrupted(request):
        if not room.turn.conversation.later:
            room.steer("Add Italy")
        return scripts[stage](request) if callable(scripts[stage]) else scripts[stage]

    await report(room, **scripts | {stage: interrupted})

    assert room.tavily.queries == ["Norway", "Italy"]
    assert address("Norway") in room.files[MARKDOWN]
    assert address("Italy") in room.files[MARKDOWN]


async def test_a_plan_is_amended_and_then_approved_before_anything_is_searched(room):
    first = await report(room, "approve_plan: true", report_planner=[plan("Norway"), plan("Italy")])
    assert "1. Norway" in first.text
    assert first.options == ("Approve", "Amend")

    second = await room.reply(await room.reply(first, "Amend"), "Italy instead")
    assert "1. Italy" in second.text
    assert "Italy instead" in room.cast.calls[-1][1].asked
    assert not room.tavily.queries

    assert isinstance(await room.reply(second, "yes"), Answer)
    assert room.tavily.queries == ["Italy"]


async def test_a_draft_is_amended_and_then_approved_before_it_is_saved(room):
    planner, writer = [plan("Norway"), plan(kind="revise")], [write, "# Heat pumps\n\nIn short: fine."]
    first = await report(room, "approve_draft: true", report_planner=planner, report_writer=writer)
    assert address("Norway") in first.text

    second = await room.reply(first, "One line only")
    assert "One line only" in room.cast.seen_by("report-writer")[1].asked
    assert not room.files

    await room.reply(second, "Approve")
    assert room.files[MARKDOWN] == f"# Heat pumps\n\n*{datetime.now(UTC):%Y-%m-%d}*\n\nIn short: fine.\n"


@pytest.mark.parametrize(
    ("title", "name"), [("../../in/x", "in-x"), ("?!", "report"), ("熱 ポンプ", "熱-ポンプ")]
)
async def test_any_title_gives_a_file_in_the_article_folder(room, title, name):
    await report(room, report_planner=plan("Norway", title=title))

    assert set(room.files) == {f"article/{name}.md", f"article/{name}.html"}


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


PIECES = [
    *[
        "<script>x()</script>",
        "<img src=x onerror=y>",
        "</title>",
        "<iframe>",
        "$body",
        "\n\n",
        "\n",
        "```",
        "> ",
    ],
    *[
        "![a](https://example.com/a.png)",
        "[a](javascript:x)",
        "[a](data:image/png;base64,A)",
        "[a](//b)",
        '"',
    ],
    *["![r]", "\n\n[r]: https://example.com/r", "<https://example.com>", "[", "](", ")", "# "],
]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_the_page_runs_and_loads_nothing_whatever_the_text(text):
    frame, found = tags(page("", "")), tags(page(text, text))

    assert found[: len(frame)] == frame
    for tag, attributes in found[len(frame) :]:
        assert tag in ("p", "a", "h1", "pre", "code", "blockquote")
        assert set(attributes) <= {"href", "title", "class"}
        assert attributes.get("href", "https://").startswith("https://")


async def test_a_report_holds_the_coders_charts_and_marks_one_that_does_not_exist(room):
    await room.turn.files.save({"out/sales 2025.png": b"picture", "out/unused.png": b"other"})
    draft = "# Heat pumps\n\nSteady.\n\n![Sales](/workspace/out/sales%202025.png)\n\n![Prices](prices.png)"
    answer = await report(room, report_writer=draft)

    assert "![caption](sales%202025.png)" in room.cast.seen_by("report-writer")[0].asked
    assert "![Sales](sales%202025.png)\n\nPrices (unverified: no such chart)" in room.files[MARKDOWN]
    assert room.files[HTML].count("<img") == 1
    assert '<img src="data:image/png;base64,cGljdHVyZQ==" alt="Sales">' in room.files[HTML]
    assert "![" not in answer.text
