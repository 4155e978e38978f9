import os
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.redaction import Redactor
from agents.seam import SetupError
from bot.settings import load_settings
from bot.turns.attachments import safe_name
from bot.turns.words import command_in


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["..", "/", "\\", ".", "-", "\0", " ", "漢" * 90]) | st.text()).map("".join))
def test_any_file_name_stays_a_plain_name_in_its_folder(name):
    safe = safe_name(name)

    assert PurePosixPath("in", safe).parts == ("in", safe)
    assert safe[0] not in ".-"
    assert safe.isprintable()
    assert len(safe.encode()) <= 255


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (" STOP! ", ("stop", "")),
        ("/help", ("help", "")),
        ("Forget  `ab12cd`.", ("forget", "ab12cd")),
        ("cancel schedule 00ff00", ("cancel", "00ff00")),
        ("stop the server, please", None),
        ("forget it", None),
        ("new ideas?", None),
    ],
)
def test_a_command_is_a_whole_message(text, command):
    assert command_in(text) == command


def test_secrets_are_blanked_and_placeholders_are_not():
    redact = Redactor({"A_KEY": "none", "B_TOKEN": "xoxb-12345678", "URI": "postgres://u:p%40ssword123@db/x"})

    assert redact("none xoxb-12345678 p@ssword123") == "none [secret] [secret]"


@pytest.fixture
def setting(tmp_path, monkeypatch):
    def read(name, value):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(os, "environ", {f"THREADCREW_{name.upper()}": value})
        return getattr(load_settings(), name)

    return read


@pytest.mark.parametrize("number", ["2.000", "2,000", "2 000 000"])
@pytest.mark.parametrize("name", ["month_tokens", "month_dollars"])
def test_a_number_with_separators_is_not_guessed_at(setting, name, number):
    with pytest.raises(SetupError, match=f"THREADCREW_{name.upper()}: write {number} with no separator"):
        setting(name, number)


def test_settings_read_as_people_type_them(setting):
    assert setting("month_dollars", "2.50") == 2.5
    assert setting("timezone", "europe/paris").key == "Europe/Paris"
    assert setting("admins", "U1, U2;U3,") == ("U1", "U2", "U3")
    assert setting("sandbox_packages", "sympy>=1,<2, dask[a,b] scipy") == (
        "sympy>=1,<2",
        "dask[a,b]",
        "scipy",
    )
