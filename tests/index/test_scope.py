import os

import pytest
from pydantic import ValidationError

from bot.index.scope import IndexScope
from bot.platforms.history import Channel
from bot.settings import Settings

CHANNELS = [Channel("slack", "T1", "C1", "a"), Channel("slack", "T1", "C2", "b")]
CHANNELS += [Channel("discord", "7", "71", "c"), Channel("discord", "7", "72", "thread", parent="71")]


@pytest.fixture
def scope_of(monkeypatch):
    def scope_of(**values):
        monkeypatch.setattr(os, "environ", {f"THREADCREW_{name}": value for name, value in values.items()})
        return IndexScope.of(Settings())

    return scope_of


@pytest.mark.parametrize(
    ("values", "covered"),
    [
        ({}, "C1 C2 71 72"),
        ({"INDEX": " OFF "}, ""),
        ({"INDEX": "false"}, ""),
        ({"INDEX": "c1; 71,"}, "C1 71 72"),
        ({"INDEX": "C1 C2", "ALLOW_CHANNELS": "C2,71"}, "C2"),
        ({"ALLOW_SERVERS": "8"}, "C1 C2"),
    ],
)
def test_the_settings_choose_the_channels(scope_of, values, covered):
    assert [channel.id for channel in CHANNELS if scope_of(**values).covers(channel)] == covered.split()


@pytest.mark.parametrize("value", ["#general", "general", "of", "on,C1", ","])
def test_anything_but_ids_is_refused(scope_of, value):
    with pytest.raises(ValidationError, match="on, off, or a list of channel ids"):
        scope_of(INDEX=value)


def test_the_shorter_of_the_reach_and_the_retention_holds(scope_of):
    assert scope_of(RETENTION_DAYS="30").days == scope_of(INDEX_DAYS="30", RETENTION_DAYS="90").days == 30
