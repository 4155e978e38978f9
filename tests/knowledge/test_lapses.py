"""What was found does not travel on once its readers may no longer draw on it."""

import pytest

from tests.fakes.model import call

SEARCH = call("search_chat", query="offer")
PUT_ASIDE = "I have put aside what we said before"


def lose_access(world):
    world.rooms["board"].members.remove("ada")


def admit_guest(world):
    world.rooms["board"].members.add("gus")


def turn_private(world):
    world.rooms["general"].private = True


@pytest.mark.parametrize(
    ("source", "asked_in", "change"),
    [("board", None, lose_access), ("general", "board", admit_guest), ("general", "random", turn_private)],
)
async def test_a_thread_starts_afresh_when_it_may_no_longer_use_what_it_found(bot, source, asked_in, change):
    found = await bot.said(source, "The offer is 90000, says Zed.", files={"terms.txt": b"Zed pays"})
    research = call("researcher", task="Find the offer", handoff=True)
    answer = f"It is [90000]({found.permalink}), says Zed."
    await bot.ask("Offer?", research, call("read_chat", target=found.permalink), answer, channel=asked_in)
    again = research, call("read_file", file_path="/workspace/in/terms.txt")
    await bot.ask("Again?", *again, follow_up=True)
    assert "Your result: It is" in bot.seen
    assert "Zed pays" in bot.seen

    change(bot.world)
    assert "Zed" not in await bot.ask("sources", follow_up=True)
    assert PUT_ASIDE in await bot.ask("And now?", *again, follow_up=True)
    assert "Zed" not in bot.seen
    assert PUT_ASIDE not in await bot.ask("Thanks", follow_up=True)
    assert "And now?" in bot.seen


async def test_a_turn_that_waited_does_not_go_on_with_what_has_lapsed(bot):
    await bot.said("board", "The offer is 90000.")
    await bot.ask("Offer?", SEARCH, call("ask_user", question="In euros?"))
    bot.world.unanswered.add("channel")
    assert "Something went wrong" in await bot.ask("Yes")
    bot.world.unanswered.clear()
    assert PUT_ASIDE not in await bot.ask("Offer?", SEARCH, call("ask_user", question="In euros?"))

    lose_access(bot.world)
    assert "I stopped" in await bot.ask("Yes")
    assert not bot.model.requests


async def test_a_memory_goes_only_where_its_origins_may(bot):
    await bot.said("general", "The offer is 90000.", ago=9 * 24 * 3600)
    remember = call("remember", fact="Our offer stands at 90000.", owner="person")
    await bot.ask("Remember the offer", SEARCH, remember, channel="general")
    assert "✓ Remembered" in await bot.ask("yes", follow_up=True)

    await bot.ask("Hello", channel="partners")
    assert "90000" not in bot.seen
    assert "withheld" in await bot.ask("memories", channel="partners")
    assert "90000" in await bot.ask("memories", channel="random")

    await bot.ask("Hello", "Your offer stands at 90000.", channel="random")
    assert "90000" in bot.seen
    turn_private(bot.world)
    await bot.ask("What was that?", follow_up=True)
    assert "90000" not in bot.seen


async def test_a_schedule_ends_with_its_origins_even_in_a_later_conversation(bot):
    await bot.said("board", "The offer is 90000.")
    schedule = call("schedule", cron="0 9 * * 1", request="Remind me of the offer of 90000.")
    await bot.ask("Remind me weekly", SEARCH, schedule)
    assert "✓ Scheduled" in await bot.ask("yes")
    await bot.ask("new")
    assert await bot.tick("A reminder.") == "A reminder."

    lose_access(bot.world)
    assert "I ended your schedule" in await bot.tick()
    await bot.ask("Hello")
    assert "90000" not in bot.seen
