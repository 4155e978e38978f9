"""Puts pictures in place of their paths. Messages hold only the paths, so that checkpoints stay small."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage

from agents.context import current_turn

OPENING_PICTURES = 4
"""A job starts with the thread's latest pictures: this many, or all that came with the request."""
REQUEST_PICTURES = 10
JOB_PICTURES = 20
"""Pictures that come later are added until the job has this many. None is taken away, or the prefix would change."""
LARGEST_FILE = 50_000_000
CACHED_CHARACTERS = 48_000_000
CACHED_PICTURES = 1000

# With one thread, one decoded picture is in memory at a time, and nothing else waits behind them.
_CONVERTER = ThreadPoolExecutor(1, "pictures")


@dataclass(frozen=True)
class _Picture:
    url: str = ""
    problem: str = ""
    """It ends the sentence "It is not shown, because ..."."""


_by_version: OrderedDict[str, _Picture] = OrderedDict()


async def with_pictures(
    messages: Sequence[AnyMessage], opening: int, versions: dict[str, str], hidden: int = 0
) -> list[AnyMessage]:
    """Return the messages with their pictures, and with a note for each that is not shown.

    The job began with the first `opening` messages. The first `hidden` messages show no picture.
    `versions` holds each path's version as the job first saw it, and is added to here.
    """
    places = [(index, path) for index, message in enumerate(messages) for path in _paths(message)]
    if not places:
        return list(messages)
    turn = current_turn()
    requested = sum(len(line.images) for line in turn.request)
    room = max(OPENING_PICTURES, min(requested, REQUEST_PICTURES))
    first = [place for place in places if hidden <= place[0] < opening][-room:]
    later = [place for place in places if place[0] >= max(opening, hidden)]
    chosen = [*first, *later][:JOB_PICTURES]
    if new_paths := {path for _, path in chosen} - versions.keys():
        listing = await turn.files.listing()
        versions.update({path: listing.get(path, "") for path in new_paths})
    pictures = {(index, path): await _load(path, versions[path]) for index, path in chosen}

    left_out = _Picture(problem="there is no room for more pictures")
    result = list(messages)
    for index in dict.fromkeys(index for index, _ in places):
        own = {path: pictures.get((index, path), left_out) for path in _paths(messages[index])}
        result[index] = messages[index].model_copy(update={"content": _content(messages[index].text, own)})
    return result


def _paths(message: AnyMessage) -> list[str]:
    return list(dict.fromkeys(message.response_metadata.get("images") or ()))


def _content(text: str, pictures: dict[str, _Picture]) -> list[str | dict[str, Any]]:
    """Put each picture under its path, and the words last, where models attend to them best."""
    blocks: list[str | dict[str, Any]] = []
    for path, picture in pictures.items():
        if picture.url:
            blocks.append({"type": "text", "text": f"Picture {path}:"})
            blocks.append({"type": "image_url", "image_url": {"url": picture.url}})
        else:
            text += f"\n[The picture {path} is not shown, because {picture.problem}. Say so if it matters.]"
    return [*blocks, {"type": "text", "text": str(text)}]


async def _load(path: str, version: str) -> _Picture:
    if version not in _by_version:
        files = current_turn().files
        # The file may have changed since the job first saw it. What is read now is kept under its own version.
        if not version or not (version := (await files.listing()).get(path, "")):
            return _Picture(problem="it is no longer in the workspace")
    if version not in _by_version:
        _by_version[version] = await _read(path)
    _by_version.move_to_end(version)
    picture = _by_version[version]
    while (
        len(_by_version) > CACHED_PICTURES
        or sum(len(p.url) for p in _by_version.values()) > CACHED_CHARACTERS
    ):
        _by_version.popitem(last=False)
    return picture


async def _read(path: str) -> _Picture:
    content = bytearray()
    async for piece in current_turn().files.stream(path):
        content += piece
        if len(content) > LARGEST_FILE:
            return _Picture(problem="its file is too large")
    return await asyncio.get_running_loop().run_in_executor(_CONVERTER, _convert, bytes(content))


def _convert(content: bytes) -> _Picture:
    from agents.models.pictures import UnusablePicture, data_url

    try:
        return _Picture(data_url(content))
    except UnusablePicture as error:
        return _Picture(problem=str(error))
