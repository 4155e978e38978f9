"""Supervisor, router and workers: the patterns in which the group's own model decides."""

import asyncio

import pytest

from agents.seam import Answer, Failure
from tests.fakes.model import Fail, call
from tests.patterns.scripts import split, step

BROKEN = Fail(400)


async def test_a_supervisor_reassigns_after_an_error(room, caplog):
    caplog.set_level("DEBUG", "agents.patterns")
    room.group("supervisor")
    cast = await room.open(
        group=[step("a", "Try"), step("b", "You try"), step("finish")], a=BROKEN, b="Done."
    )

    assert (await room.say("Do it", to="group")).text == "Done."
    assert "a (did not finish)" in cast.seen_by("group")[1].asked
    assert "group routes to b: its model chose it after a did not finish" in caplog.messages
    assert "secret plan" in caplog.text


async def test_a_supervisor_at_its_limit_gives_what_it_has(room):
    room.group("supervisor", keys="max_steps: 2")
    await room.open(group=step("a"), a=["First.", "Second."])

    outcome = await room.say("Do it", to="group")

    assert isinstance(outcome, Failure)
    assert all(part in outcome.text for part in ("limit of 2 steps", "First.", "Second."))


@pytest.mark.parametrize("choice", ["nobody", "finish", "b"])
async def test_a_supervisor_that_keeps_choosing_the_impossible_is_told_and_then_stopped(room, choice):
    room.soul("b", "allow: [admins]")
    room.group("supervisor", keys="max_steps: 2")
    cast = await room.open(group=step(choice))

    assert "limit of 2 steps" in (await room.say("Do it", to="group")).text
    assert cast.order == ["group"] * 3
    assert f"`{choice}` is not possible" in cast.calls[-1][1].asked
    assert "- b:" not in cast.calls[-1][1].asked


@pytest.mark.parametrize("trouble", [[BROKEN], ["Hmm.", "Well."]])
async def test_a_supervisor_whose_model_fails_gives_what_it_has(room, trouble):
    room.group("supervisor")
    await room.open(group=[step("a"), *trouble], a="First.")

    outcome = await room.say("Do it", to="group")

    assert isinstance(outcome, Failure)
    assert outcome.text.endswith("What I have so far:\n\nFirst.")


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("I want a REFUND!", ["a"]),
        ("I cannot sign\n in", ["b"]),
        ("Is C++ fine?", ["b"]),
        ("It says 404", ["b"]),
        ("我要退款吧", ["a"]),
        ("Is it refundable?", ["group", "c"]),
        ("A refund, as I cannot sign in", ["group", "c"]),
        ("Hello", ["group", "c"]),
    ],
)
async def test_one_members_keyword_needs_no_model(room, text, order):
    room.group("router", keys="options:\n  keywords:\n    a: refund, Ada, 退款\n    b: [sign in, c++, 404]")
    cast = await room.open(group=call("Route", member=" `C` "), a="A.", b="B.", c="C.")

    await room.say(text, to="group")

    assert cast.order == order
    assert cast.calls[-1][1].asked == text


@pytest.mark.parametrize("reply", [call("Route", member="nobody"), "No idea.", BROKEN])
async def test_an_invalid_route_goes_to_the_fallback(room, reply):
    room.group("router", keys="options:\n  fallback: c")
    await room.open(group=reply, c="From c.")

    assert (await room.say("Hello", to="group")).text == "From c."


async def test_a_keyword_does_not_open_a_member_that_is_not_for_this_person(room):
    room.soul("a", "allow: [admins]")
    room.group("router", keys="options:\n  keywords:\n    a: [payroll]\n  fallback: a")
    await room.open(group=call("Route", member="a"), b="From b.")

    assert (await room.say("Show the payroll", to="group")).text == "From b."


async def test_workers_run_side_by_side_up_to_their_cap(room):
    barrier, flying, most = asyncio.Barrier(3), 0, 0

    async def work(request):
        nonlocal flying, most
        flying += 1
        most = max(most, flying)
        await barrier.wait()
        await asyncio.sleep(0.05)
        flying -= 1
        return f"Did {request.asked.split()[0]}."

    room.group("workers", "a", "options:\n  max_parallel: 3")
    cast = await room.open(group=[split(*"UVWXYZ"), "Merged."], a=work)

    assert (await asyncio.wait_for(room.say("Do it", to="group"), 60)).text == "Merged."
    assert most == 3
    assert all(f"Did {part}." in cast.calls[-1][1].asked for part in "UVWXYZ")


async def test_parts_that_failed_or_were_past_the_limit_are_stated(room):
    room.group("workers", "a", "options:\n  max_parts: 3")
    parts = split("Oslo", "Oslo", "Rome", "Bern", "Riga")
    cast = await room.open(
        group=[parts, "Merged."], a=lambda r: BROKEN if r.asked.startswith("Rome") else "Fine."
    )

    answer = await room.say("Do it", to="group")

    assert isinstance(answer, Answer)
    assert [line.split(":")[0] for line in answer.text.splitlines()] == [
        "Merged.",
        "",
        "Not done",
        "- Rome",
        "- Riga",
    ]
    assert len(cast.seen_by("a")) == 3


async def test_with_no_parts_one_worker_gets_the_whole_task(room):
    room.group("workers")
    await room.open(group=split(), a=lambda request: request.asked.splitlines()[0])

    assert (await room.say("Count the sheep", to="group")).text == "Count the sheep"


async def test_two_workers_questions_are_asked_one_after_the_other(room):
    def work(request):
        return (
            f"Got {request.results[0]}." if request.results else call("ask_user", question=request.asked[:4])
        )

    room.group("workers", "a")
    cast = await room.open(group=[split("Oslo", "Rome"), "Merged."], a=work)

    first = await room.say("Do it", to="group")
    second = await room.reply(first, "one")

    assert {first.text, second.text} == {"Oslo", "Rome"}
    assert (await room.reply(second, "two")).text == "Merged."
    assert len(cast.seen_by("a")) == 4


async def test_a_merge_that_invents_a_link_goes_back_once_and_is_then_marked(room):
    invented = "See [this](https://example.com/invented)."
    room.group("workers", "a")
    cast = await room.open(group=[split("Oslo", "Rome"), invented, invented], a="Fine.")

    assert "unverified" in (await room.say("Do it", to="group")).text
    assert "was not retrieved" in cast.calls[-1][1].asked
