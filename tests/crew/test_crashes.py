"""One process: kills, deploys and time away."""

import signal

import pytest

from tests.fakes.model import call
from tests.fakes.tavily import result
from tests.rig.deployment import eventually
from tests.rig.scripts import (
    Held,
    echo,
    everywhere,
    on_both_databases,
    on_both_platforms,
    relay,
    requests_of,
    team,
)

CRASHER = '''
import os

def crash() -> str:
    """Ends the process."""
    os._exit(1)
'''


@on_both_platforms
async def test_duplicates_and_edits_give_one_turn(crew, chat, model):
    await crew.start()
    message = await chat.say("Hello", mention=True, duplicate=True)
    await crew.answer(message)
    await chat.edit(message, "Hello there", mention=True)

    await crew.ask("And now?", thread=message.thread)

    assert crew.texts(message.thread) == ["OK", "OK"]
    assert len(model.requests) == 2


@everywhere
async def test_a_kill_inside_a_specialist_repeats_nothing_that_had_finished(crew, chat, model, tavily):
    tavily.script = [result("https://example.com/", "Owls hoot.")]
    held = Held("They hoot.")
    model.script = team(
        orchestrator=[[call("researcher", task="Owls"), call("coder", task="Count")], relay],
        researcher=[call("web_search", query="owls"), held],
        coder=[call("execute", command="echo once >> count; cat count"), "Counted."],
    )
    await crew.start()
    message = await chat.say("Owls?", mention=True)
    await chat.until(lambda: held.calls and any("done" in post.text for post in chat.posts(message.thread)))

    await crew.restart(kill=True)
    held.release()
    await crew.idle()

    [answer] = crew.texts(message.thread)
    assert answer.count("once") == 2, "the command and its one line of output"
    assert tavily.queries == ["owls"]
    assert [len(requests_of(model, soul)) for soul in ("orchestrator", "researcher", "coder")] == [2, 3, 2]
    await chat.until(lambda: not any(post.buttons for post in chat.posts(message.thread)))


@everywhere
async def test_an_answer_that_was_half_posted_is_finished_and_not_posted_twice(crew, chat, model):
    paragraphs = [f"Part{n} " + "word " * 380 for n in range(4)]
    model.script = lambda _: "\n\n".join(paragraphs)
    hold = chat.hold("post", containing="Part1")
    await crew.start()
    message = await chat.say("Hello", mention=True)
    await hold.landed.wait()

    await crew.restart(kill=True)
    await crew.idle()

    assert [text.split()[0] for text in crew.texts(message.thread)] == ["Part0", "Part1", "Part2", "Part3"]
    assert len(model.requests) == 1


@on_both_platforms
@pytest.mark.parametrize(
    "fault", [{"status": 429}, {"status": 503, "after": True}, {"status": 0, "after": True}], ids=str
)
async def test_a_platform_fault_costs_only_time(crew, chat, fault):
    await crew.start()
    chat.fail("post", 2, **fault)

    answer = await crew.ask("Hello")
    await crew.idle()

    assert crew.texts(answer.thread) == ["OK"]


@on_both_platforms
async def test_a_channel_that_is_gone_is_reported_once(crew, chat, model):
    model.script = held = Held("OK")
    await crew.start()
    await chat.say("Hello", mention=True)
    await chat.until(lambda: held.calls)
    chat.remove_channel()
    held.release()

    await crew.idle()

    assert crew.log.count("an answer cannot be posted") == 1
    assert (await crew.ask("Hello", channel="other")).text == "OK"


@on_both_databases
async def test_sigterm_lets_the_step_finish_and_a_deploy_with_new_souls_goes_on(crew, chat, model):
    held = Held(call("execute", command="echo hello"))
    model.script = team(
        orchestrator=call("coder", task="Greet", handoff=True), coder=[held], other="Greeted anew."
    )
    process = await crew.start()
    message = await chat.say("Greet", mention=True)
    await chat.until(lambda: held.calls)

    process.signal(signal.SIGTERM)
    await eventually(lambda: "handing over" in process.err)
    held.release()
    assert (await process.ended()).code == 0
    assert not crew.answers(message.thread)

    crew.soul("coder", "---\ndescription: Codes.\ntools: [execute]\n---\nA new prompt.")
    await crew.start()
    answer = await crew.answer(message)
    assert answer.text.startswith("Greeted anew.")
    assert "exit 0" in answer.text
    assert held.calls == 1


async def test_sigterm_does_not_wait_for_a_model_that_hangs(crew, chat, model):
    crew.constants["bot.engine.worker.DRAIN_SECONDS"] = 0.3
    model.script = held = Held("OK")
    process = await crew.start()
    message = await chat.say("Hello", mention=True)
    await chat.until(lambda: held.calls)

    assert (await process.terminate()).code == 0
    assert "Traceback" not in process.err

    held.release()
    await crew.start()
    assert (await crew.answer(message)).text == "OK"


async def test_a_waiting_turn_survives_the_removal_of_the_soul_that_asked(crew, model):
    crew.soul("asker", "---\ndescription: Asks.\ntools: [ask_user]\n---\nAsk.")
    model.script = team(
        orchestrator=[call("asker", task="Ask"), "I will manage."], other=call("ask_user", question="Which?")
    )
    await crew.start()
    question = await crew.ask("Go")
    (crew.folder / "souls/asker").rename(crew.folder / "gone")
    await crew.restart()

    assert (await crew.ask("That one", thread=question.thread)).text == "I will manage."


@on_both_databases
async def test_a_turn_that_keeps_crashing_is_set_aside_and_its_neighbour_is_not(crew, chat, model):
    crew.soul("orchestrator", "---\ndescription: Leads.\n---\nTalk.", tools_py=CRASHER)
    crew.constants["bot.turns.limits.LONGEST_CRASH_DELAY"] = 0.5
    innocent = Held("Fine.")
    model.script = lambda request: call("crash") if "Poison" in request.asked else innocent(request)
    process = await crew.start()
    neighbour = await chat.say("Hello", by="bob", mention=True)
    await chat.until(lambda: innocent.calls)
    poison = await chat.say("Poison", mention=True)
    await process.ended()
    await crew.spawn("run").ended()
    innocent.release()

    for _ in range(20):
        process = crew.spawn("run")
        await chat.until(lambda process=process: process.code is not None or crew.answers(poison.thread))
        if process.code is None:
            break

    assert "set this request aside" in (await crew.answer(poison)).text
    assert (await crew.answer(neighbour)).text == "Fine."
    assert (await crew.ask("Hello", thread=poison.thread)).text == "Fine."


async def test_a_suspect_holds_up_nobody_and_is_not_blamed_for_a_crash_in_company(crew, chat, model):
    crew.constants["bot.turns.limits.LONGEST_CRASH_DELAY"] = 0.2
    held = Held("Fine.")
    model.script = lambda request: held(request) if "Slow" in request.asked else "Quick."
    await crew.start()
    slow = await chat.say("Slow", mention=True)
    for calls in (1, 2):
        await chat.until(lambda calls=calls: held.calls == calls)
        await crew.restart(kill=True)
    await chat.until(lambda: held.calls == 3)

    assert (await crew.ask("Hello", by="bob")).text == "Quick."

    company = await chat.say("Slow too", by="bob", mention=True)
    await chat.until(lambda: held.calls == 4)
    await crew.restart(kill=True)
    held.release()
    assert [(await crew.answer(message)).text for message in (slow, company)] == ["Fine.", "Fine."]


@on_both_platforms
async def test_an_answer_is_not_mistaken_for_an_equal_one_before_it(crew, chat):
    await crew.start()
    first = await crew.ask("Hello")
    await crew.restart()
    chat.fail("post", status=0)

    assert (await crew.ask("Again", thread=first.thread)).text == first.text


async def test_kills_at_different_steps_do_not_add_up(crew, chat, model):
    steps = [Held(call("remember", fact=f"Fact {n}")) for n in range(3)]
    model.script = team(orchestrator=[*steps, "Done."])
    await crew.start()
    message = await chat.say("Go", mention=True)

    for step in steps:
        await chat.until(lambda step=step: step.calls)
        await crew.restart(kill=True)
        step.release()

    assert (await crew.answer(message)).text.splitlines() == [
        "Done.",
        "",
        *(f"✓ Remembered: Fact {n}" for n in range(3)),
    ]


@on_both_platforms
async def test_what_was_said_while_it_was_down_is_answered(crew, chat, model):
    model.script = echo
    process = await crew.start()
    old, direct = await crew.ask("Before"), await crew.ask("Psst", dm=True)
    await crew.idle()
    await process.kill()
    chat.drop_events()
    await chat.say("A follow-up", thread=old.thread)
    await chat.say("Just chatting", by="bob", thread=old.thread)
    await chat.say("Psst again", dm=True)
    new = await chat.say("A mention", by="bob", mention=True)
    chat.drop_events(0)

    await crew.start()

    assert "A mention" in (await crew.answer(new)).text
    assert "A follow-up" in (await crew.answer(old, 2)).text
    assert "Psst again" in (await crew.answer(direct, 2)).text
    await crew.idle()
    assert len(model.requests) == 5


@on_both_platforms
async def test_what_a_broken_socket_missed_is_answered(crew, chat):
    await crew.start()
    await crew.ask("Hello")
    chat.drop_events(1)
    message = await chat.say("Anyone?", mention=True)

    chat.disconnect()

    assert (await crew.answer(message)).text == "OK"


@on_both_databases
async def test_a_message_that_was_stored_but_never_taken_up_is_answered(crew):
    process = await crew.start()
    answer = await crew.ask("Hello")
    await crew.idle()
    await process.kill()
    crew.sql(
        "INSERT INTO crew_messages (key, thread, author, message, sent_at, kind, state) "
        "SELECT 'unqueued', thread, author, message, sent_at + 1, kind, 'new' FROM crew_messages"
    )
    crew.sql("UPDATE crew_threads SET due_at = 0")

    await crew.start()

    assert (await crew.answer(answer, 2)).text == "OK"


@on_both_platforms
async def test_a_kill_just_after_the_answer_leaves_no_stop_button_and_no_sign(crew, chat, model):
    model.script = held = Held("OK")
    process = await crew.start()
    message = await chat.say("Hello", mention=True)
    [status] = await chat.until(lambda: chat.busy and chat.posts(message.thread))
    limits = [chat.rate_limit(kind) for kind in ("edit", "busy")]
    held.release()
    await crew.answer(message)
    await crew.idle()
    await process.kill()
    for limit in limits:
        limit.lift()

    await crew.start()

    await chat.until(lambda: not status.buttons and not chat.busy)
    assert "answered" in status.text


@on_both_databases
async def test_a_turns_checkpoints_go_when_it_ends_and_an_open_questions_stay(crew, model):
    asking = team(orchestrator=[call("ask_user", question="Which?"), relay])
    model.script = lambda request: "For Bob." if request.asked.startswith("bob") else asking(request)
    await crew.start()
    thread = (await crew.ask("Fix it")).thread
    await crew.idle()
    kept = crew.sql("SELECT checkpoint_id FROM checkpoints ORDER BY 1")

    await crew.ask("Are you there?", by="bob", thread=thread, mention=True)
    await crew.idle()
    assert crew.sql("SELECT checkpoint_id FROM checkpoints ORDER BY 1") == kept != []

    await crew.ask("The first", thread=thread)
    await crew.idle()
    tables = ["checkpoint_blobs", "checkpoint_writes"] if "POSTGRES_URI" in crew.env else ["writes"]
    assert not any(crew.sql(f"SELECT 1 FROM {table}") for table in ["checkpoints", *tables])
