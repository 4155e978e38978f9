"""Fields of Slack's payloads. Any of them can be missing, null or of another type than documented."""

import re
from collections.abc import Mapping
from typing import Any

Raw = Mapping[str, Any]

_TIMESTAMP = re.compile(r"[0-9]{1,11}\.[0-9]{1,9}")


def string(raw: Raw, *keys: str) -> str:
    """Return the first of these fields that holds some text."""
    return next((value for key in keys if isinstance(value := raw.get(key), str) and value), "")


def child(raw: Raw, key: str) -> Raw:
    value = raw.get(key)
    return value if isinstance(value, dict) else {}


def children(raw: Raw, key: str) -> list[Raw]:
    value = raw.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def count(raw: Raw, key: str) -> int:
    value = raw.get(key)
    return value if type(value) is int and 0 < value < 2**53 else 0


def timestamp(raw: Raw, key: str = "ts") -> str:
    value = string(raw, key)
    return value if _TIMESTAMP.fullmatch(value) else ""


def metadata(raw: Raw, kind: str) -> Raw:
    found = child(raw, "metadata")
    return child(found, "event_payload") if found.get("event_type") == kind else {}
