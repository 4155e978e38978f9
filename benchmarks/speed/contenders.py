"""The bots that are measured: how each is installed, set up and started. Each keeps its own defaults."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "threadcrew-benchmarks"
KEY = "sk-the-models-key"

Env = Mapping[str, str]


@dataclass(frozen=True)
class Contender:
    name: str
    command: tuple[str | Path, ...]
    set_up: Callable[[Path, Env, str], Env]
    """Takes an empty home, Slack's settings and the model's address, and gives the environment."""
    packages: tuple[str, ...] = ()
    """Only a peer has any."""

    @property
    def installed(self) -> bool:
        note = CACHE / self.name / "installed"
        return note.exists() and tuple(note.read_text().split()) == self.packages

    def install(self) -> None:
        """Raises `CalledProcessError`."""
        folder = CACHE / self.name
        python = folder / "bin" / "python"
        steps: list[list[str | Path]] = [
            [sys.executable, "-m", "venv", "--clear", folder],
            [python, "-m", "pip", "install", "--quiet", *self.packages],
        ]
        if uv := shutil.which("uv"):
            steps = [
                [uv, "venv", "--quiet", "--clear", "--python", sys.executable, folder],
                [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *self.packages],
            ]
        for step in steps:
            subprocess.run(step, check=True, cwd=Path.home())
        (folder / "installed").write_text("\n".join(self.packages))


def _by_environment(_home: Path, slack: Env, model: str) -> Env:
    return {**slack, "THREADCREW_MODEL": "openai:scripted", "OPENAI_BASE_URL": model, "OPENAI_API_KEY": KEY}


def _nanobot(home: Path, slack: Env, model: str) -> Env:
    tokens = {"botToken": slack["SLACK_BOT_TOKEN"], "appToken": slack["SLACK_APP_TOKEN"]}
    config = {
        "agents": {"defaults": {"provider": "custom", "model": "scripted"}},
        "providers": {"custom": {"apiBase": model, "apiKey": KEY}},
        "channels": {"slack": {"enabled": True, **tokens}},
    }
    _write(home / ".nanobot" / "config.json", config)
    return {**slack, "PYTHONPATH": str(PROGRAMS)}


def _hermes(home: Path, slack: Env, model: str) -> Env:
    config = {"model": {"provider": "custom", "default": "scripted", "base_url": model, "api_key": KEY}}
    _write(home / ".hermes" / "config.yaml", config)
    access = {"SLACK_ALLOW_ALL_USERS": "true", "SLACK_HOME_CHANNEL": "CGENERAL"}
    return {**slack, **access, "PYTHONPATH": str(PROGRAMS)}


def _write(path: Path, config: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(config))


THREADCREW = Contender("threadcrew", (Path(sys.executable).with_name("threadcrew"), "run"), _by_environment)
FLOOR = Contender("bare Bolt", (sys.executable, PROGRAMS / "bare_bolt.py"), _by_environment)
PEERS = (
    Contender(
        "nanobot",
        (CACHE / "nanobot/bin/nanobot", "gateway"),
        _nanobot,
        ("nanobot-ai==0.3.5", "aiohttp", "slack-sdk", "slackify-markdown"),
    ),
    Contender(
        "hermes",
        (CACHE / "hermes/bin/hermes", "gateway", "run"),
        _hermes,
        ("hermes-agent[messaging]==0.19.0", "edge-tts"),
    ),
)
