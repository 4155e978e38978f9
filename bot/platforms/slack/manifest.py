"""The app's manifest, and the link that creates an app from it."""

import json
from importlib.resources import files
from typing import Any
from urllib.parse import quote


def manifest() -> Any:
    return json.loads(files("bot.platforms.slack").joinpath("manifest.json").read_bytes())


def manifest_link() -> str:
    compact = json.dumps(manifest(), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"
