import pytest

from bot.turns.attachments import safe_name


@pytest.mark.parametrize("name", ["app.properties", "v1.2_final_notes_for_everyone"])
def test_a_long_ending_is_kept(name):
    assert safe_name(name) == name


def test_a_joiner_does_not_split_a_word():
    assert safe_name("ශ්\u200dරී.csv") == "ශ්රී.csv"
