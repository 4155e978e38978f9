"""A prompt only grows within a job, keeps its prefix between turns, and is small for small talk."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from agents.evaluation.chat import FixedChat
from agents.evaluation.schedules import MemorySchedules
from agents.graph.prompt import Frame, compose
from agents.seam import ChatLine, Failure, Person, Question, Silence
from benchmarks.speed.compared import MOST_TOKENS, tokens
from tests.fakes.model import Fail, call
from tests.lead.test_steering import PATTERNS, open_group, steers
from tests.patterns.scripts import STAGES, collect, fact

INVENTED = "See [this](https://example.com/invented)."


def assert_each_step_extends_the_last(cast):
    """A request that holds a reply of its job must begin with the very request that got that reply."""
    steps = 0
    for number, (soul, request) in enumerate(cast.calls):
        replies = [n for n, message in enumerate(request.messages) if message["role"] == "assistant"]
        if replies:
            wanted = (soul, request.messages[: replies[-1]], request.body.get("tools"))
            assert wanted in [(name, r.messages, r.body.get("tools")) for name, r in cast.calls[:number]]
            steps += 1
    assert steps >= 2


async def test_through_delegation_steering_send_backs_questions_restarts_and_silence(room):
    room.turn = replace(room.turn, cause="follow-up", may_stay_silent=True)
    silent = call("stay_silent")

    def silent_too_soon(_):
        room.steer("And cheap")
        return silent

    cast = await room.open(
        orchestrator=[
            call("ask_user", question="Where?"),
            [call("researcher", task="Norway"), silent],
            INVENTED,
            silent_too_soon,
            silent,
        ],
        researcher=[steers(room, "EU only", call("web_search", query="Norway")), INVENTED, fact("Norway")],
    )
    question = await room.say("Compare")
    scripts = cast.scripts
    after_restart = await room.open(**scripts)
    after_restart.calls = cast.calls
    await room.storage.memories.add(room.turn, "We moved to Oslo", "channel", "", ())

    assert await room.reply(question, "Norway") == Silence()
    assert len(cast.calls) == 8
    assert_each_step_extends_the_last(cast)


@pytest.mark.parametrize("pattern", PATTERNS)
async def test_in_each_pattern(room, pattern):
    def member(request):
        if not any(message["role"] == "tool" for message in request.messages):
            return steers(room, "EU only", call("web_search", query="Norway"))(request)
        return fact("Norway") if "evidence check" in request.asked else INVENTED

    cast = await open_group(room, pattern, [call("group", task="Norway"), "Cheap."], member)

    assert not isinstance(await room.say("Compare"), Failure | Question)
    assert_each_step_extends_the_last(cast)


async def test_in_a_report(room):
    stages = STAGES | {"report_collector": steers(room, "EU only", collect)}
    cast = await room.open(orchestrator=[call("report", task="Heat pumps"), "Done."], **stages)

    await room.say("A report")

    assert_each_step_extends_the_last(cast)


async def test_a_first_call_that_is_made_again_after_an_outage_is_the_same(room):
    cast = await room.open(orchestrator=[Fail(503), "Hello."])
    room.turn = replace(room.turn, started_at=room.turn.started_at - 100)

    await room.say("Hi")
    await room.team.run(replace(room.turn, id="elsewhere"))

    assert cast.calls[0][1].body == cast.calls[1][1].body


async def test_the_time_is_the_persons_and_follows_all_that_the_last_turn_sent(room):
    cast = await room.open(orchestrator="Hello.")
    room.turn.conversation.earlier += [ChatLine("1", "person", "Ada", "Hi"), ChatLine("2", "team", "", "Hi")]
    for zone in ("Pacific/Kiritimati", "America/St_Johns"):
        room.turn = replace(room.turn, person=Person("local:ada", "Ada", timezone=zone))
        await room.say("What time is it?")
    first, second = (request for _, request in cast.calls)

    assert second.messages[:3] == first.messages[:3]
    for request in (first, second):
        local, offset = re.search(r"local time: \w+day (\S+ \S+) \(\S+, (\S+)\)", request.text).groups()
        assert datetime.fromisoformat(local + offset).timestamp() == int(room.turn.started_at)


async def test_a_lead_whose_question_waited_is_told_the_time_again(room, monkeypatch):
    cast = await room.open(
        orchestrator=[call("ask_user", question="Of what?"), call("researcher", task="x"), "Good."],
        researcher="Yes.",
    )
    question = await room.say("Remind me in 20 minutes")
    later = datetime(2040, 1, 2, 3, 4, tzinfo=UTC).timestamp()
    monkeypatch.setattr("agents.graph.occasion.time", type("Clock", (), {"time": lambda: later}))

    await room.reply(question, "The oven")

    assert cast.calls[-1][1].text.count("Monday 2040-01-02 03:04") == 1
    assert_each_step_extends_the_last(cast)


async def test_a_frame_from_the_last_release_keeps_its_prompt():
    frame = Frame(date="Friday 2026-12-25", context=[], tools=[], pictures={}, truncated=0)

    [system] = await compose("You lead.", frame, [])

    assert system.text == "You lead.\n\nToday is Friday 2026-12-25."


@pytest.mark.parametrize("cause", ["asked", "follow-up"])
async def test_small_talk_is_one_small_call(room, cause):
    cast = await room.open(orchestrator="Hello!")
    room.turn = replace(
        room.turn,
        cause=cause,
        may_stay_silent=cause != "asked",
        chat=FixedChat(),
        schedules=MemorySchedules(),
    )

    await room.say("Hello there")

    [(_, request)] = cast.calls
    assert tokens(request) <= MOST_TOKENS
