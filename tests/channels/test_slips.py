"""What a slip at a prompt, or a write that fails midway, leaves behind."""

import errno
from pathlib import Path

import pytest
from click.testing import CliRunner

from agents.catalogue import VOCABULARY
from agents.seam import SetupError
from agents.souls.scaffold import write_soul
from bot.cli import prompts


def test_a_prefix_alone_or_one_character_is_no_key():
    with CliRunner().isolation("xapp-\nxapp-…\nxapp-1-A\nxoxb-...\nxoxb-1-b\n\nollama\n\n1\n\nm\n"):
        assert list(prompts.ask_for_slack().values()) == ["xapp-1-A", "xoxb-1-b"]
        assert "OLLAMA_API_KEY" not in prompts.ask_for_model()


def test_a_full_disk_leaves_no_half_of_a_soul(tmp_path, monkeypatch):
    def write_nothing(path, _content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_nothing)

    with pytest.raises(SetupError, match="No space left"):
        write_soul(tmp_path / "own", "desk", "router", VOCABULARY)
    assert not any((tmp_path / "own").iterdir())
