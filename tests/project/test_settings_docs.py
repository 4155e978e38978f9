import os
import re
from pathlib import Path

import pytest
from dotenv import dotenv_values

from bot.settings import Settings, load_settings, variable

ROOT = Path(__file__).parents[2]
EXAMPLE = (ROOT / ".env.example").read_text()
READ_BY_OTHERS = {
    *("LANGSMITH_TRACING", "LANGSMITH_API_KEY", "LANGSMITH_PROJECT", "POSTGRES_PASSWORD"),
    *("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_HEADERS", "OTEL_SERVICE_NAME", "OTEL_SDK_DISABLED"),
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT",
}
NAMES = sorted({*map(variable, Settings.model_fields), *READ_BY_OTHERS})
SHOWN = re.findall(r"^# ([A-Z_]+)=(.*)$", EXAMPLE, re.MULTILINE)


def test_the_example_shows_each_setting_once_and_sets_none():
    assert sorted(name for name, _ in SHOWN) == NAMES
    assert dotenv_values(ROOT / ".env.example") == {}


def test_the_index_names_each_setting_once():
    index = (ROOT / "docs/settings.md").read_text().partition("## Index")[2]

    assert sorted(re.findall(r"`([A-Z_]+)`", index)) == NAMES


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_examples_values_are_the_defaults(tmp_path, monkeypatch, start, newline):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    defaults = load_settings()
    (tmp_path / ".env").write_bytes((start + newline.join(map("=".join, SHOWN))).encode())

    assert load_settings() == defaults
    unshown = {name for name, value in SHOWN if not value}
    assert [
        field for field, value in defaults if value not in (None, ()) and variable(field) in unshown
    ] == []
