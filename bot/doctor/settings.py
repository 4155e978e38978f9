"""The settings, as far as they are right, so that one wrong setting does not hide other faults."""

import os
from dataclasses import dataclass

from agents.seam import Check, SetupError
from bot.settings import Settings, load_settings, read_env_file, variable

SLACK_TOKENS = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")


@dataclass(frozen=True)
class Usable:
    settings: Settings
    wrong: tuple[str, ...]
    """The variables that were refused. Their defaults stand in for them."""
    checks: tuple[Check, ...]


def usable_settings() -> Usable:
    """Raises `SetupError` if `.env` cannot be read, since then nothing is known."""
    read_env_file()
    try:
        return Usable(load_settings(), (), (Check("settings", True, "valid"),))
    except SetupError as error:
        faults = str(error).splitlines()
    names = {variable(field) for field in Settings.model_fields}
    wrong = tuple(name for fault in faults if (name := fault.partition(" ")[0].rstrip(":")) in names)
    environ = dict(os.environ)
    hidden = set(wrong)
    if "POSTGRES_URI" in wrong:
        hidden.add("DATABASE_URL")
    for name in environ:
        if name.upper() in hidden:
            del os.environ[name]
    if not all(map(os.environ.get, SLACK_TOKENS)):
        lone = [name for name in SLACK_TOKENS if os.environ.pop(name, None)]
        if lone and set(wrong).isdisjoint(SLACK_TOKENS):
            faults.append(f"{lone[0]} is set alone. Slack needs both of its tokens.")
            wrong += SLACK_TOKENS
    try:
        return Usable(Settings(), wrong, tuple(Check("settings", False, fault) for fault in faults))
    finally:
        # A refused value may still be a secret that has to be redacted.
        os.environ.update(environ)
