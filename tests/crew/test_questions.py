"""Only a reply made after a question was shown answers it."""

import pytest

from tests.fakes.model import call
from tests.rig.deployment import eventually
from tests.rig.ops import ops
from tests.rig.scripts import Held, on_both_platforms, relay, team

DEPLOYING = {"orchestrator": call("ops", task="Deploy", handoff=True)}


@pytest.fixture(autouse=True)
def guarded(crew):
    ops(crew, "needs_approval: [deploy]")


def refused_posts(chat, status):
    return [call for call in chat.calls if call.kind == "post" and call.status == status]


@on_both_platforms
async def test_an_ok_typed_while_the_question_waits_out_a_rate_limit_approves_nothing(crew, chat, deploys):
    await crew.start()
    limit = chat.rate_limit("post")
    message = await chat.say("Deploy", mention=True)
    await eventually(lambda: crew.sql("SELECT 1 FROM crew_questions") and refused_posts(chat, 429))
    await chat.say("ok", thread=message.thread, mention=True)
    await crew.stored(2)

    limit.lift()
    question = await crew.answer(message)
    await crew.idle()
    assert (question.buttons, deploys()) == (["Approve", "Deny"], [])

    await crew.ask("ok", thread=message.thread)
    assert deploys() == ["v2"]


async def test_a_question_that_is_refused_fails_its_turn(crew, chat, model, deploys):
    crew.constants["bot.posting.status.SIGN_SECONDS"] = 60
    await crew.start()
    chat.fail("post", status=403)

    failure = await crew.ask("Deploy")
    assert "could not be posted" in failure.text
    model.script = lambda _: "Pardon?"

    assert (await crew.ask("ok", thread=failure.thread)).text == "Pardon?"
    assert deploys() == []


async def test_an_ok_typed_during_a_scheduled_turn_approves_nothing_and_no_ticks_pile_up(
    crew, chat, model, deploys
):
    crew.constants["bot.engine.clock.TICK_SECONDS"] = 0.1
    model.script = lambda r: relay(r) or call("schedule", cron="0 * * * *", request="Deploy")
    await crew.start()
    made = await crew.ask("Every hour, deploy")
    held = Held(call("deploy", version="v2"))
    model.script = lambda r: "Pardon?" if r.asked.endswith("ok") else team(**DEPLOYING, other=held)(r)
    crew.sql("UPDATE crew_schedules SET due = 0")
    await chat.until(lambda: held.calls)
    await chat.say("ok", thread=made.thread)
    await crew.decided(3)

    held.release()
    await crew.idle()
    crew.sql("UPDATE crew_schedules SET due = 0, cron = '1 * * * *'")
    await crew.decided(4)
    await crew.idle()

    assert [post.buttons for post in crew.answers(made.thread)] == [[], ["Approve", "Deny"], []]
    assert deploys() == []


async def test_an_approval_expires(crew, chat, model, deploys):
    crew.constants["bot.turns.exit.EXPIRY_SECONDS"] = 0.3
    await crew.start()
    question = await crew.ask("Deploy")

    assert "Nobody answered" in (await crew.answer(question, 2)).text
    assert not question.buttons
    model.script = lambda _: "Pardon?"
    assert (await crew.ask("approve", thread=question.thread)).text == "Pardon?"
    assert deploys() == []
    await crew.idle()
    assert not crew.sql("SELECT 1 FROM checkpoints")


async def test_new_answers_an_open_question_and_wipes_nothing(crew, model):
    model.script = team(orchestrator=[call("ask_user", question="A new project or an existing one?"), relay])
    await crew.start()
    await crew.ask("Set up a project", dm=True)

    assert (await crew.ask("New.", dm=True)).text == "New."
    await crew.ask("Another", dm=True)
    assert "Set up a project" in model.requests[-1].text


async def test_a_long_call_is_shown_whole_and_its_buttons_go_once_edits_are_allowed(crew, chat, model):
    crew.constants["bot.posting.delivery.EDIT_WAIT_SECONDS"] = 0.1
    model.script = team(**DEPLOYING, other=[call("deploy", version="x" * 13_000 + "-END"), "Done."])
    await crew.start()
    thread = (await crew.ask("Deploy")).thread
    await crew.idle()
    last = crew.answers(thread)[-1]
    assert "-END" in last.text

    limit = chat.rate_limit("edit")
    await chat.press(last, "Approve")
    await chat.until(lambda: "Done." in crew.texts(thread))
    limit.lift()

    await chat.until(lambda: not last.buttons)


async def test_a_reply_counts_after_a_kill_between_the_questions_post_and_its_opening(crew, chat, model):
    model.script = team(orchestrator=[call("ask_user", question="Which city?"), relay])
    process = await crew.start()
    question = await crew.ask("Weather")
    await crew.idle()
    await process.kill()
    crew.sql("UPDATE crew_questions SET state = 'unsent'")
    crew.sql("UPDATE crew_turns SET state = 'sending'")
    await chat.say("Paris", thread=question.thread)

    await crew.start()

    assert (await crew.answer(question, 2)).text == "Paris"
