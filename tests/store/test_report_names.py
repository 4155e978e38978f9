"""Days, people and channels, as an operator types them into a filter."""

from datetime import datetime, timedelta

import click
import pytest

from agents.seam import SetupError
from bot.cli.name_search import ids_named
from bot.cli.options import day, today

PEOPLE = {"slack:U1": "Zoë Müller", "slack:U2": "Ada", "slack:U3": "Ada King", "discord:44": ""}


@pytest.mark.parametrize(
    ("typed", "id"),
    [
        ("zoe", "slack:U1"),
        ("@ADA", "slack:U2"),
        ("king", "slack:U3"),
        ("<@!44>", "discord:44"),
        ("u1", "slack:U1"),
    ],
)
def test_a_person_is_found_by_id_mention_name_or_part_of_one(typed, id):
    assert ids_named("person", [typed], PEOPLE) == {id}


@pytest.mark.parametrize(("typed", "told"), [("Adda", "Did you mean Ada"), ("", "lists names and ids")])
def test_an_unknown_name_gets_a_hint(typed, told):
    with pytest.raises(SetupError, match=told):
        ids_named("person", [typed], PEOPLE)


def test_a_day_may_be_relative_but_not_ambiguous():
    assert day("2026/3/4") == day("2026-03-04") == datetime(2026, 3, 4)
    assert day("2 weeks ago") == day("14d") == day("Yesterday") - timedelta(13) == today() - timedelta(14)
    with pytest.raises(click.BadParameter, match="Write it as"):
        day("03/04/2026")
