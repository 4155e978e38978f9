"""A model that is away, retries, and faults that must not end the process."""

import pytest

from tests.fakes.model import Fail, call
from tests.rig.deployment import eventually
from tests.rig.scripts import Held, echo, on_both_databases, on_both_platforms, relay, requests_of, team

AWAY = Fail(503, retry_after=6)
"""Longer than a turn waits with its slot held."""


def waiting_status(chat, message):
    return chat.until(
        lambda: next((p for p in chat.posts(message.thread) if "waiting for it" in p.text), None)
    )


@on_both_platforms
async def test_a_turn_says_that_it_waits_frees_its_slot_and_goes_on_from_its_step(crew, chat, model, tavily):
    back = []
    model.script = team(
        orchestrator=lambda r: "Hi." if "Hello" in r.asked else call("researcher", task="Owls", handoff=True),
        researcher=[call("web_search", query="owls"), lambda _: "None found." if back else AWAY],
    )
    await crew.start(THREADCREW_MAX_TURNS=2)
    message = await chat.say("Owls?", mention=True)
    status = await waiting_status(chat, message)
    assert (await crew.ask("Hello")).text == "Hi."

    back.append(True)
    crew.sql("UPDATE crew_turns SET not_before = 0")
    await crew.restart(kill=True)

    assert (await crew.answer(message)).text.startswith("None found.")
    await chat.until(lambda: not status.buttons and not chat.busy)
    assert len(chat.posts(message.thread)) == 2
    assert (tavily.queries, len(requests_of(model, "orchestrator"))) == (["owls"], 2)


async def test_a_waiting_turn_lets_commands_pass_and_can_be_hurried_and_stopped(crew, chat, model):
    model.script = lambda _: Fail(429, retry_after=600)
    await crew.start()
    message = await chat.say("Hello", mention=True)
    status = await waiting_status(chat, message)

    assert "tokens" in (await crew.ask("usage", thread=message.thread)).text
    await chat.say("retry", thread=message.thread)
    await chat.until(lambda: len(model.requests) == 2)
    await chat.press(status, "Stop")

    assert (await crew.answer(message, 2)).text == "Stopped."
    await chat.until(lambda: not status.buttons)


@on_both_platforms
async def test_a_failure_can_be_retried_once_by_its_button_and_by_the_word(crew, chat, model):
    model.script = lambda _: Fail(503, retry_after=20)
    await crew.start(THREADCREW_RETRY_SECONDS=10)
    failure = await crew.ask("Hello")
    assert failure.buttons == ["Retry"]

    await chat.press(failure, "Retry", by="bob")
    await chat.until(lambda: any("Only the person who asked" in notice for notice in chat.notices))
    await chat.press(failure, "Retry", duplicate=True)
    again = await crew.answer(failure, 2)
    model.script = echo

    assert (await crew.ask("Retry", thread=failure.thread)).text == "You said: ada: Hello"
    await crew.idle()
    assert (failure.buttons, again.buttons, len(model.requests)) == ([], [], 3)


@on_both_databases
async def test_half_an_emoji_is_answered_also_after_a_restart(crew, chat, model):
    model.script = lambda _: "Half: \ud83d"
    process = await crew.start()
    first = await crew.ask("hi \ud83d")
    await process.kill()
    chat.drop_events(1)
    missed = await chat.say("again \ud83d\0", thread=first.thread)

    await crew.start()

    assert (await crew.answer(missed, 2)).text.startswith("Half: ")


async def test_a_write_that_fails_costs_one_turn_an_apology_and_nothing_else(crew, chat, model):
    crew.constants |= {
        "bot.engine.catch_up.MARK_SECONDS": 0.2,
        "bot.engine.supervision.FIRST_PAUSE_SECONDS": 0.1,
    }
    process = await crew.start()
    for table, change in [("lines", "INSERT"), ("platforms", "UPDATE")]:
        crew.sql(
            f"CREATE TRIGGER {table} BEFORE {change} ON crew_{table} BEGIN SELECT RAISE(FAIL, 'no'); END"
        )

    apology = await crew.ask("Hello")
    assert "Something went wrong" in apology.text
    await eventually(lambda: "a background task failed" in process.err)
    crew.sql("DROP TRIGGER lines")
    await chat.press(apology, "Retry")

    assert (await crew.answer(apology, 2)).text == "OK"


@pytest.mark.parametrize("platform", ["discord"])
async def test_a_message_that_could_not_be_stored_is_read_back(crew, chat):
    crew.constants["bot.engine.catch_up.MARK_SECONDS"] = 0.5
    process = await crew.start()
    await crew.ask("Hello")
    crew.sql("CREATE TRIGGER broken BEFORE INSERT ON crew_messages BEGIN SELECT RAISE(FAIL, 'no'); END")
    message = await chat.say("Anyone?", mention=True)
    await eventually(lambda: "IntegrityError" in process.err)

    crew.sql("DROP TRIGGER broken")

    assert (await crew.answer(message)).text == "OK"


async def test_a_damaged_message_or_schedule_is_set_aside_and_the_thread_goes_on(crew, model):
    crew.constants["bot.engine.clock.TICK_SECONDS"] = 0.1
    model.script = lambda r: relay(r) or call("schedule", cron="0 9 * * 1", request="Brief us")
    process = await crew.start()
    made = await crew.ask("Every Monday")
    await crew.idle()
    model.script = lambda _: "Fine."

    crew.sql("UPDATE crew_schedules SET due = 0, timezone = 'Mars/Olympus'")
    crew.sql(
        "INSERT INTO crew_messages SELECT 'bad', thread, author, '{', sent_at, kind, 'new', NULL FROM crew_messages"
    )
    crew.sql("UPDATE crew_threads SET due_at = 0, arrivals = 9")

    assert "Something went wrong" in (await crew.answer(made, 2)).text
    assert (await crew.ask("Hello", thread=made.thread)).text == "Fine."
    await eventually(lambda: "cannot be read, so it is paused" in process.err)


async def test_checkpoints_that_cannot_be_dropped_cost_no_second_answer(crew):
    await crew.start()
    await eventually(lambda: "serves" in crew.log)
    crew.sql("CREATE TRIGGER broken BEFORE DELETE ON checkpoints BEGIN SELECT RAISE(FAIL, 'no'); END")

    thread = (await crew.ask("Hello")).thread
    await crew.ask("Again", thread=thread)
    await crew.idle()

    assert crew.texts(thread) == ["OK", "OK"]


async def test_a_queued_turn_shows_a_sign_and_a_follow_up_that_is_deleted_is_not_read(crew, chat, model):
    model.script = held = Held(echo)
    await crew.start(THREADCREW_MAX_TURNS=2)
    first = await chat.say("One", mention=True)
    await chat.until(lambda: held.calls)
    queued = await chat.say("Two", mention=True)
    await chat.until(lambda: queued.thread in chat.busy)
    mistake = await chat.say("My password is hunter2", thread=first.thread)
    await crew.decided(3)
    await chat.delete(mistake)
    await crew.decided(4)

    held.release()

    assert [(await crew.answer(message)).text[-3:] for message in (first, queued)] == ["One", "Two"]
    await chat.until(lambda: not chat.busy)
    assert len(model.requests) == 2
