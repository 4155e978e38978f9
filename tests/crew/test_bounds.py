"""Access and budgets."""

import pytest

from tests.fakes.model import call
from tests.rig.scripts import Held, on_both_platforms, on_postgres, team


@on_both_platforms
async def test_an_outsider_or_a_stranger_is_refused_in_one_line_with_no_model_call(
    crew, chat, model, platform
):
    chat.person("eve", outsider=True)
    await crew.start()

    refusal = await crew.ask("Hello", by="eve", dm=platform == "discord")

    assert refusal.text == "Sorry, I only work for members of my own organisation."
    assert not model.requests


@on_both_platforms
async def test_the_lists_of_people_groups_and_channels_hold(crew, chat, model):
    chat.person("sam", groups=("sre",))
    await crew.start(
        THREADCREW_ALLOW_PEOPLE=f"{chat.user_id('ada')}; {chat.user_id('cy')},",
        THREADCREW_ALLOW_GROUPS=chat.group_id("sre"),
        THREADCREW_ALLOW_CHANNELS=chat.channel_id(),
        THREADCREW_ADMINS=chat.user_id("root"),
    )

    for person in ("ada", "cy", "sam", "root"):
        assert (await crew.ask("Hello", by=person)).text == "OK"
    assert (await crew.ask("Hello", dm=True)).text == "OK"
    assert "not on my list" in (await crew.ask("Hello", by="bob")).text
    assert "this channel" in (await crew.ask("Hello", channel="random")).text
    assert len(model.requests) == 5


@pytest.mark.parametrize("platform", ["discord"])
async def test_only_listed_servers_and_their_members_are_served(crew, model):
    await crew.start(THREADCREW_ALLOW_SERVERS="1")

    assert "this server" in (await crew.ask("Hello")).text
    assert "own organisation" in (await crew.ask("Hello", dm=True)).text
    assert not model.requests


async def test_a_turn_at_its_cap_stops_with_what_it_has_and_says_which(crew, model):
    model.tokens = (90, 10)
    model.script = team(orchestrator=call("researcher", task="Find"), researcher="Owls hoot.")
    await crew.start(THREADCREW_TURN_TOKENS=200)

    answer = await crew.ask("Owls?")

    assert "this turn" in answer.text
    assert "Owls hoot." in answer.text
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("cap", "named", "refused"),
    [
        ("PERSON_DAY", "your day", [True, False, False]),
        ("CHANNEL_DAY", "this channel's day", [True, True, False]),
        ("MONTH", "the month", [True, True, True]),
    ],
)
async def test_each_cap_holds_for_whom_it_is_meant(crew, model, cap, named, refused):
    model.cost = 0.75
    crew.env |= {
        "THREADCREW_MODEL": "openrouter:a/b",
        "OPENROUTER_API_KEY": "key",
        "OPENROUTER_API_BASE": model.url,
    }
    await crew.start(**{f"THREADCREW_{cap}_DOLLARS": 0.5})
    await crew.ask("Hello")

    askers = [{}, {"by": "bob"}, {"by": "cy", "channel": "random"}]
    assert [named in (await crew.ask("Hello", **how)).text for how in askers] == refused
    assert "$0.75" in (await crew.ask("usage")).text


@on_postgres
async def test_twenty_turns_on_two_workers_overshoot_by_no_more_than_the_calls_in_flight(crew, chat, model):
    model.tokens = (90, 10)
    crew.soul("orchestrator", "---\ndescription: Leads.\ntools: [remember]\nmax_steps: 200\n---\nGo on.")
    model.script = lambda request: call("remember", fact=f"Step {len(request.messages)}", owner="person")
    for _ in range(2):
        await crew.start(THREADCREW_MONTH_TOKENS=3000)

    messages = [await chat.say("Go", by=f"p{n}", mention=True) for n in range(20)]
    for message in messages:
        assert "the month" in (await crew.answer(message)).text

    assert 30 <= len(model.requests) < 30 + 20
    assert crew.sql("SELECT sum(input_tokens + output_tokens) FROM crew_usage") == [
        (100 * len(model.requests),)
    ]


async def test_one_persons_flood_leaves_room_for_others(crew, chat, model):
    held = Held("OK")
    model.script = lambda request: held(request) if request.asked.startswith("ada") else "For Bob."
    await crew.start(THREADCREW_MAX_TURNS=4)
    flood = [await chat.say("Hello", mention=True) for _ in range(10)]
    await chat.until(lambda: held.calls == 2)

    assert (await crew.ask("Hello", by="bob")).text == "For Bob."
    assert held.calls == 2

    held.release()
    for message in flood:
        await crew.answer(message)


async def test_logs_carry_ids_and_neither_text_nor_secrets(crew, model):
    model.script = team(orchestrator=call("coder", task="Zanzibar", handoff=True), coder="Zanzibar")
    process = await crew.start()
    answer = await crew.ask("Zanzibar")
    await process.terminate()

    assert answer.thread.id in process.err
    assert '"turn": ' in process.err
    assert "Zanzibar" not in process.err
    assert not any(
        value in process.err for name, value in crew.env.items() if name.endswith(("KEY", "TOKEN"))
    )
