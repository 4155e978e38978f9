"""Who is answered, what the bot has read, and steering."""

import pytest

from tests.fakes.model import call
from tests.rig.scripts import NO_SOURCE, Held, echo, lines_of, relay, requests_of, team


@pytest.fixture(params=["slack", "discord"])
def platform(request):
    return request.param


async def test_an_alert_thread_with_three_people(crew, chat, model):
    model.script = echo
    await crew.start()
    alert = await chat.say("Disk 97% full on db-3", by="monitor", bot=True)
    thread = alert.thread
    log = await chat.say("I saw it too", by="bob", thread=thread, files={"df.txt": b"db-3 97%"})

    await crew.ask("What is going on?", by="ada", thread=thread, mention=True, reply_to=log)
    read = model.requests[0].text
    assert "monitor (a bot): " in read
    assert "Disk 97% full on db-3" in read
    assert "bob: I saw it too\n[attached: /workspace/in/df.txt]" in read
    assert "I saw it too" in model.requests[0].asked

    await chat.say("It is the WAL", by="bob", thread=thread)
    await chat.say("Agreed", by="cy", thread=thread)
    await chat.say(f"{chat.tag('bob')} can you look?", by="ada", thread=thread)
    await chat.say("Resolved", by="monitor", bot=True, thread=thread, mention=True)
    await crew.ask("So what now?", by="ada", thread=thread)
    read = model.requests[1].text
    assert all(line in read for line in ("bob: It is the WAL", "cy: Agreed", "can you look?", "Resolved"))
    assert read.count("Disk 97%") == 1

    await crew.ask("And me?", by="cy", thread=thread, mention=True)
    await crew.idle()
    await chat.say("Thanks all", by="ada", thread=thread)
    await crew.ask("One more", by="cy", thread=thread)
    assert [request.asked.partition(":")[0] for request in model.requests] == ["ada", "ada", "cy", "cy"]


async def test_mute_holds_until_the_next_mention(crew, chat, model):
    await crew.start()
    thread = (await crew.ask("Hello")).thread
    assert "Muted" in (await crew.ask("mute", thread=thread)).text

    await chat.say("Talking to myself", thread=thread)
    await crew.ask("Back to you", thread=thread, mention=True)
    await crew.ask("And on", thread=thread)

    assert [request.asked for request in model.requests] == ["ada: Hello", "ada: Back to you", "ada: And on"]


async def test_an_edit_that_adds_the_mention_is_answered(crew, chat, model):
    await crew.start()
    thread = (await crew.ask("Hello")).thread
    aside = await chat.say("What time is it?", by="bob", thread=thread)
    await crew.ask("Go on", thread=thread)

    await chat.edit(aside, "What time is it?", mention=True)

    assert (await crew.answer(aside, 3)).text == "OK"
    assert model.requests[-1].asked == "bob: What time is it?"


async def test_three_quick_messages_get_one_answer(crew, chat, model):
    model.script = held = Held(
        lambda request: " ".join(w for w in ("One", "Two", "Three") if f": {w}" in request.text)
    )
    await crew.start()
    first = await chat.say("One", mention=True)
    await chat.until(lambda: held.calls)
    await chat.say("Two", thread=first.thread)
    await chat.say("Three", thread=first.thread)
    await crew.stored(3)

    held.release()
    await crew.idle()

    assert crew.texts(first.thread) == ["One Two Three"]


async def test_a_message_steers_the_specialist_without_restarting_its_work(crew, chat, model, tavily):
    held = Held(call("web_search", query="prices"))
    model.script = team(
        orchestrator=lambda r: (
            "EU: cheap." if "EU only" in r.text else call("researcher", task="Prices", handoff=True)
        ),
        researcher=lambda request: "Cheap." if "EU only" in request.text else held(request),
    )
    await crew.start()
    first = await chat.say("Prices?", mention=True)
    await chat.until(lambda: held.calls)
    await chat.say("EU only, please", thread=first.thread)
    await crew.stored(2)

    held.release()
    await crew.idle()

    assert [lines_of(answer) for answer in crew.answers(first.thread)] == [["EU: cheap.", NO_SOURCE]]
    assert [m["role"] for m in requests_of(model, "researcher")[-1].messages[-4:]] == [
        "assistant",
        "tool",
        "user",
        "user",
    ]
    assert tavily.queries == ["prices"]


async def test_an_open_question_does_not_block_another_persons_question(crew, model):
    asking = team(orchestrator=[call("ask_user", question="Which?"), relay])
    model.script = lambda request: "For Bob." if request.asked.startswith("bob") else asking(request)
    await crew.start()
    thread = (await crew.ask("Fix it")).thread

    assert (await crew.ask("You there?", by="bob", thread=thread, mention=True)).text == "For Bob."
    reply = await crew.ask("The first", thread=thread)
    assert reply.text == "bob: You there?\n\nteam: For Bob.\n\nada: The first"


async def test_buttons_work_after_a_restart_act_once_and_show_who_chose(crew, chat, model):
    model.script = team(orchestrator=[call("ask_user", question="Which?", options=["Tea", "Coffee"]), relay])
    await crew.start()
    question = await crew.ask("A drink")
    assert question.buttons == ["Tea", "Coffee"]
    await crew.restart()

    await chat.press(question, "Tea", by="bob")
    await chat.until(lambda: any("Only the person who asked" in notice for notice in chat.notices))
    await chat.press(question, "Coffee", duplicate=True)

    assert (await crew.answer(question, 2)).text == "Coffee"
    await crew.idle()
    assert not question.buttons
    assert "ada chose" in question.text
    assert "Coffee" in question.text
    assert len(model.requests) == 2


async def test_help_lists_the_team_with_no_model_call(crew, model):
    crew.soul("tester", "---\ndescription: Breaks things.\n---\nTest.")
    await crew.start()

    text = (await crew.ask("Help")).text

    assert all(word in text for word in ("researcher", "coder", "tester", "Breaks things."))
    assert "summariser" not in text
    assert not model.requests


async def test_a_slash_command_opens_a_thread_that_takes_follow_ups(crew, chat, model, platform):
    await crew.start()

    echoed = await chat.command("code", "Sort a list")
    await crew.answer(echoed)
    await crew.ask("And back", thread=echoed.thread)

    assert len(requests_of(model, "coder")) == (platform == "discord")
    assert "Sort a list" in requests_of(model, "orchestrator")[-1].text


async def test_fifty_busy_threads_in_one_channel_lose_no_answer_to_rate_limits(crew, chat, model):
    model.script = echo
    await crew.start()
    chat.rate_limits = True

    messages = [await chat.say(f"Q{n}.", by=f"p{n}", mention=True) for n in range(50)]
    for message in messages:
        await crew.answer(message, timeout=240)
    await crew.idle()

    assert [crew.texts(message.thread) for message in messages] == [
        [f"You said: p{n}: Q{n}."] for n in range(50)
    ]
