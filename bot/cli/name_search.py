"""Finds the people and channels that the operator names in a filter."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from agents.seam import SetupError
from bot.cli.output import Safe
from bot.database.interface import Database
from bot.platforms.interface import Place
from bot.store.names import Names
from bot.store.reports import places_with_threads
from bot.store.thread_search import folded, people_with_turns

_MENTION = re.compile(r"<[@#]!?(\w+)(?:\|.*)?>")


def channel_name(place: Place, names: Names) -> str:
    return "DM" if place.direct and place.platform != "terminal" else names.of(place.channel_key)


async def people_named(database: Database, given: Sequence[str], names: Names) -> set[str]:
    return ids_named("person", given, {id: names.of(id) for id in await people_with_turns(database)})


async def channels_named(database: Database, given: Sequence[str], names: Names) -> set[str]:
    known = {place.channel_key: channel_name(place, names) for place in await places_with_threads(database)}
    return ids_named("channel", given, known)


def ids_named(what: str, given: Sequence[str], known: Mapping[str, str]) -> set[str]:
    """Match a whole id, the platform's id, a mention or a name, or else a word of a name. Namesakes all count."""
    found: set[str] = set()
    for typed in given:
        wanted = _plain(_MENTION.sub(r"\1", typed))
        ids = [
            id for id, name in known.items() if wanted in map(_plain, (id, id.rpartition(":")[2], name or id))
        ]
        ids = ids or [id for id, name in known.items() if wanted in _plain(name).split()]
        if not ids:
            raise SetupError(f"No stored thread has the {what} {typed!r}. {_hint(what, wanted, known)}")
        found.update(ids)
    return found


def _hint(what: str, wanted: str, known: Mapping[str, str]) -> str:
    spelt = {_plain(name): name for name in known.values() if name}
    if close := get_close_matches(wanted, spelt, 1):
        return f"Did you mean {Safe()(spelt[close[0]], 80)}?"
    return f"`threadcrew usage --by {what}` lists names and ids."


def _plain(text: str) -> str:
    """Leave out letter case, accents and a leading `#` or `@`."""
    letters = unicodedata.normalize("NFD", folded(text).lstrip("#@"))
    return re.sub("[\u0300-\u036f]", "", letters)
