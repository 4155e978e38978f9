import psutil
import pytest

from tests.fakes.model import call
from tests.rig.deployment import eventually
from tests.rig.scripts import Held, on_both_platforms, team


def sleepers(process):
    return [
        child for child in psutil.Process(process.pid).children(recursive=True) if child.name() == "sleep"
    ]


async def status_of(chat, message):
    return await chat.until(
        lambda: next((p for p in chat.posts(message.thread) if "Stop" in p.buttons), None)
    )


@pytest.fixture
def held(model):
    model.script = held = Held("Finished.")
    yield held
    held.release()


@pytest.mark.parametrize(
    ("platform", "how"),
    [
        *((platform, how) for platform in ("slack", "discord") for how in ("word", "button", "delete")),
        ("discord", "slash"),
    ],
)
async def test_a_turn_stops_with_its_sandbox_processes_and_the_thread_works_on(crew, chat, model, how):
    process = await crew.start()
    thread = (await crew.ask("Hello")).thread
    model.script = team(orchestrator=call("coder", task="Wait"), coder=call("execute", command="sleep 100"))
    message = await chat.say("Wait", thread=thread)
    [sleeper] = await eventually(lambda: sleepers(process))
    status = await status_of(chat, message)

    match how:
        case "word":
            await chat.say("Stop!", thread=thread)
        case "button":
            await chat.press(status, "Stop")
        case "delete":
            await chat.delete(message)
        case "slash":
            await chat.command("stop", thread=thread)

    await chat.until(lambda: status.text.strip("_*").startswith("stopped") and not status.buttons)
    await eventually(lambda: not sleeper.is_running(), 10)
    await crew.idle()
    model.script = lambda _: "Still here."
    await crew.ask("Hello?", thread=thread)
    assert ("Stopped" in model.requests[-1].text) == ("Wait" in model.requests[-1].text) == (how != "delete")
    assert crew.texts(thread) == ["OK", *["Stopped."] * (how != "delete"), "Still here."]


@on_both_platforms
async def test_only_the_requester_or_an_admin_can_stop_a_turn(crew, chat, held):
    await crew.start(THREADCREW_ADMINS=chat.user_id("root"))
    message = await chat.say("Hello", mention=True)
    status = await status_of(chat, message)

    await chat.press(status, "Stop", by="bob")
    await chat.until(lambda: any("Only the person who asked" in notice for notice in chat.notices))
    await chat.say("stop", by="bob", thread=message.thread)
    await crew.decided(2)
    assert not crew.sql("SELECT 1 FROM crew_turns WHERE stop IS NOT NULL")

    assert (await crew.ask("stop", by="root", thread=message.thread)).text == "Stopped."


async def test_stop_closes_an_open_question(crew, model):
    model.script = lambda _: call("ask_user", question="Which?", options=["A", "B"])
    await crew.start()
    question = await crew.ask("Go")

    assert (await crew.ask("stop", thread=question.thread)).text == "Stopped."
    assert not question.buttons
    assert "Nothing of yours" in (await crew.ask("stop", thread=question.thread)).text

    model.script = lambda request: request.asked
    assert (await crew.ask("A new request", thread=question.thread)).text.endswith("A new request")


async def test_a_correction_is_answered_when_the_question_that_it_joined_is_deleted(crew, chat, model):
    await crew.start()
    thread = (await crew.ask("Hello")).thread
    first, second = Held("Draft."), Held("Never.")
    model.script = first
    typo = await chat.say("Wether in Olso", thread=thread)
    await chat.until(lambda: first.calls)
    model.script = second
    await chat.say("usage", thread=thread)
    await chat.say("Weather in Oslo", thread=thread)
    await crew.stored(4)
    first.release()
    await chat.until(lambda: second.calls)
    model.script = lambda request: request.asked

    await chat.delete(typo)

    assert (await crew.answer(typo, 3)).text == "ada: Weather in Oslo"
    assert "Olso" not in model.requests[-1].text
    second.release()


async def test_an_admins_stop_that_is_heard_again_stops_nothing_more(crew, chat, model):
    model.script = lambda _: call("ask_user", question="Which?")
    await crew.start(THREADCREW_ADMINS=chat.user_id("root"))
    thread = (await crew.ask("Go")).thread
    await crew.ask("Can I too?", by="root", thread=thread, mention=True)
    await crew.idle()

    await crew.ask("stop", by="root", thread=thread, duplicate=True)
    await chat.until(lambda: chat.settled)
    await crew.idle()

    assert crew.sql("SELECT author FROM crew_turns WHERE state = 'waiting'") == [
        (f"slack:{chat.user_id('ada')}",)
    ]
