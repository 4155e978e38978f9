"""Words that stop, thank or answer, as people type them."""

from datetime import UTC, datetime

import pytest

from agents.graph.silence import THANKS
from agents.seam import Question
from agents.timing import parse_timing
from bot.platforms.interface import Attachment
from bot.store.turns import TurnState
from bot.turns.decisions import Reply, Steer, StopTurns
from tests.turns.test_decide import CLARIFYING, REQUEST, asking, meaning, said, turn

RUNNING = turn(TurnState.RUNNING)


@pytest.mark.parametrize(
    "text",
    [
        "stop please :pray:",
        "stop <:blob:123456>",
        "never mind, cancel",
        "Cancel my request, thank you",
        "stop everything",
    ],
)
def test_a_stop_can_come_with_emoji_and_courtesies(text):
    assert meaning(said(text), RUNNING) == StopTurns([RUNNING])


@pytest.mark.parametrize("text", ["never stop", "don't stop", "stop the server", "it stopped working"])
def test_other_talk_of_stopping_steers(text):
    assert meaning(said(text), RUNNING) == Steer(RUNNING)


def test_a_stop_can_quote_a_message_that_has_a_file():
    event = said("stop please", attachments=(Attachment("a.png", 1, "x", quoted=True),))
    assert meaning(event, RUNNING) == StopTurns([RUNNING])


def test_a_teammate_neither_approves_an_outline_nor_answers_with_a_stop():
    outline = asking(question=Question("q", "Here is the plan.", ("Approve", "Amend")))
    clarifying = asking(question=CLARIFYING)

    assert meaning(said("yes", by="bob", mentions_bot=True), outline) == REQUEST
    assert meaning(said("yes"), outline) == Reply(outline)
    assert meaning(said("stop please", by="bob", mentions_bot=True), clarifying) == REQUEST


@pytest.mark.parametrize(
    ("text", "is_thanks"),
    [
        ("ok, thank you very much!", True),
        (":+1::skin-tone-3:", True),
        ("👍🏽", True),
        ("ok", False),
        ("thanks?", False),
        ("thanks, now the margins", False),
    ],
)
def test_only_plain_thanks_is_taken_for_thanks(text, is_thanks):
    assert bool(THANKS.fullmatch(text)) is is_thanks


def test_a_time_that_passed_while_the_turn_was_down_is_the_same_reminder():
    asked, resumed = datetime(2027, 1, 4, 9, 0, tzinfo=UTC), datetime(2027, 1, 4, 9, 30, tzinfo=UTC)
    first = parse_timing("", "2027-01-04T09:20", "UTC", asked)

    assert parse_timing("", "2027-01-04T09:20", "UTC", resumed, asked.timestamp()) == first
    with pytest.raises(ValueError, match="in the past"):
        parse_timing("", "2027-01-04T08:59", "UTC", resumed, asked.timestamp())
