import pytest

from benchmarks.chaos.judge import Asked, answer_to, judge
from benchmarks.chaos.storm import Plan, run
from bot.turns.runner import SET_ASIDE
from tests.platforms.driver import Post, Thread
from tests.rig.postgres import programs

HERE, ELSEWHERE = Thread("general", "1"), Thread("general", "2")
ASKED = {HERE: [Asked("Q1", "ada"), Asked("Q2", "alan"), Asked("Q3", "ada"), Asked("Q4", "ada")]}


def post(text, **traits):
    return Post("id", HERE, "bot", text, text, {}, **traits)


def answers(*covered):
    return [post(answer_to(names.split())) for names in covered]


@pytest.mark.parametrize(
    ("posts", "lost", "duplicated", "out_of_order"),
    [
        (answers("Q1", "Q2", "Q3", "Q4"), [], [], []),
        (answers("Q1 Q3 Q4", "Q2"), [], [], []),
        (answers("Q1", "Q3 Q4"), ["Q2"], [], []),
        (answers("Q1", "Q2", "Q3 Q4", "Q2"), [], ["Q2"], []),
        (answers("Q1 Q3", "Q2", "Q3 Q4"), [], ["Q3"], []),
        (answers("Q2", "Q1", "Q3 Q4"), [], [], ["Q1"]),
        (answers("Q1 Q4", "Q2", "Q3"), [], [], ["Q3"]),
    ],
)
def test_the_judge_finds_each_kind_of_fault(posts, lost, duplicated, out_of_order):
    verdict = judge(ASKED, {HERE: posts})

    assert (verdict.lost, verdict.duplicated, verdict.out_of_order) == (lost, duplicated, out_of_order)
    assert verdict.kept == (not lost + duplicated + out_of_order)


def test_a_preview_an_apology_half_a_reply_and_a_post_in_another_thread_are_no_answers():
    preview = post(answer_to(["Q1"]), buttons=["Stop"])
    collapsed = post("answered · 2 s", edits=[answer_to(["Q1"])])
    posts = {HERE: [preview, collapsed, post(SET_ASIDE), post("Answered Q3")], ELSEWHERE: answers("Q4")}

    verdict = judge(ASKED, posts)

    assert (verdict.lost, verdict.duplicated) == (["Q1", "Q2", "Q3", "Q4"], ["Q4"])
    assert (verdict.stop_buttons, verdict.set_aside, verdict.failed) == (1, 1, ["Answered Q3"])


@pytest.mark.parametrize(("database", "workers"), [("sqlite", 1), ("postgres", 3)])
async def test_each_question_gets_one_answer_in_order_through_kills_and_faults(tmp_path, database, workers):
    if database == "postgres" and not programs():
        pytest.skip("Postgres is not installed")

    outcome = await run(Plan(database, questions=50, workers=workers, kills=4, reminder_seconds=3), tmp_path)

    assert outcome.verdict.kept, str(outcome)
    assert not outcome.verdict.failed, str(outcome)
    assert (outcome.verdict.stop_buttons, outcome.verdict.signs) == (0, 0), str(outcome)
    assert outcome.unasked >= 4
    assert outcome.services.recoveries, "no kill landed inside a model call"
