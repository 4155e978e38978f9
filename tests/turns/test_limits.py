import pytest

from agents.context import NoTurn, current_job, current_turn
from agents.redaction import Redactor
from agents.seam import Preview, Progress
from bot.posting.progress import TurnProgress
from bot.turns.limits import LONGEST_CRASH_DELAY, crash_delay, outage_delay

SECRET = "sk-abcdefghijklmnopqrstuvwxyz"


@pytest.mark.parametrize("current", [current_turn, current_job])
def test_outside_a_turn_there_is_none(current):
    with pytest.raises(NoTurn):
        current()


def test_delays_are_bounded_and_heed_the_provider():
    assert crash_delay(1, 2) == 0
    assert len({crash_delay(2, 0) for _ in range(5)}) == 5
    assert max(crash_delay(11, 3) for _ in range(50)) <= LONGEST_CRASH_DELAY <= crash_delay(2, 4)
    assert outage_delay(10_000, None) <= 30 < outage_delay(0, 90) == 90


@pytest.mark.parametrize("length", range(8, len(SECRET) + 1, 7))
def test_progress_shows_no_secret_that_is_half_written_or_cut_off(length):
    progress = TurnProgress(Redactor({"OPENAI_API_KEY": SECRET}))

    progress.report(Progress("job", "coder", "x" * (99 - length) + f" {SECRET}"))
    progress.report(Preview(f"The key is {SECRET[:length]}"))

    assert SECRET[:6] not in progress.preview + progress.jobs()[0].text
    assert progress.preview.startswith("The key is")
