"""Files that people attach, on their way into `/workspace/in/`."""

import asyncio
import hashlib
import io
import itertools
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

import charset_normalizer
import filetype  # type: ignore[import-untyped]
from PIL import Image

from agents.seam import Files
from bot.platforms.interface import Attachment, PermanentError, Surface
from bot.platforms.retrying import retry_for
from bot.render.plain import literal

MB = 1024 * 1024
TEXT_BYTES = 64 * 1024
"""How much of one message's text files goes into the prompt. A file past that is only named."""
PICTURE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
DOWNLOAD_SECONDS = 120


@dataclass
class Received:
    paths: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    """The paths whose bytes are a picture, whatever their name or size."""
    refusals: list[str] = field(default_factory=list)
    """What could not be read and why, as Markdown for the person."""
    texts: dict[str, str] = field(default_factory=dict)
    """The text of each small text file, by its path."""


def safe_name(name: str) -> str:
    """Return a name that stays in its folder, and that no shell or program takes for more than a name."""
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1])
    # `\w` would leave out combining marks, which are the vowels of many scripts.
    kept = "".join(char if char in "_.+-" or unicodedata.category(char)[0] in "LMN" else " " for char in name)
    path = PurePosixPath(re.sub(" +", "_", kept).lstrip(".-") or "file")
    return path.stem[:50] + path.suffix[:10]


async def receive(
    attachments: Sequence[Attachment], surface: Surface, files: Files, megabytes: int
) -> Received:
    """Store a message's files. None replaces an earlier file, and receiving them again makes no copies."""
    received = Received()
    text_room = TEXT_BYTES
    for attachment in attachments:
        name = literal(attachment.name)
        try:
            content = await _download(attachment, surface, megabytes)
        except PermanentError as fault:
            received.refusals.append(f"I did not read {name}: {literal(str(fault))}")
            continue
        path = await _store(files, safe_name(attachment.name), content)
        if path in received.paths:
            continue
        received.paths.append(path)
        if await asyncio.to_thread(_is_picture, content):
            received.images.append(path)
        elif len(content) <= text_room and (text := await asyncio.to_thread(_text_of, content)) is not None:
            received.texts[path] = text
            text_room -= len(content)
        elif reason := _why_unreadable(content):
            received.refusals.append(f"I have {name} only as a file: {reason}")
    return received


async def _download(attachment: Attachment, surface: Surface, megabytes: int) -> bytes:
    if attachment.size > megabytes * MB:
        size = attachment.size / MB
        raise PermanentError(f"it is {size:.1f} MB and the limit is {megabytes} MB. Send a smaller file.")
    return await retry_for(partial(surface.download, attachment, megabytes * MB), DOWNLOAD_SECONDS)


async def _store(files: Files, name: str, content: bytes) -> str:
    digest = (await asyncio.to_thread(hashlib.sha256, content)).hexdigest()
    listing = await files.listing()
    path = _path_for(name, digest, listing)
    if path not in listing:
        await files.save({path: content})
    return path


def _path_for(name: str, digest: str, listing: Mapping[str, str]) -> str:
    """Return the first of `a.png`, `a_2.png`, … that is free or already holds this content."""
    # Folders take a name too, and some file systems ignore letter case.
    taken = {"/".join(path.casefold().split("/")[:2]) for path in listing}
    wanted = PurePosixPath("in", name)
    numbered = (f"in/{wanted.stem}_{number}{wanted.suffix}" for number in itertools.count(2))
    return next(
        path
        for path in itertools.chain([str(wanted)], numbered)
        if path.casefold() not in taken or listing.get(path, "").startswith(digest)
    )


def _is_picture(content: bytes) -> bool:
    Image.init()
    formats = [name for name in PICTURE_FORMATS if name in Image.OPEN]
    try:
        Image.open(io.BytesIO(content), formats=formats).close()
    # Pillow has no one exception for a damaged header.
    except Exception:  # noqa: BLE001
        return False
    return True


def _text_of(content: bytes) -> str | None:
    decoded = charset_normalizer.from_bytes(content).best()
    text = "\0" if decoded is None else str(decoded)
    # A PDF can be all ASCII, and is still not its text.
    if "\0" in text or text.startswith("%PDF-"):
        return None
    return text.replace("\r\n", "\n")


def _why_unreadable(content: bytes) -> str | None:
    """Say why neither a model nor a tool can make out what this file shows or says."""
    if b"\0" not in content[:1024]:
        return None
    if filetype.is_audio(content) or filetype.is_video(content):
        return "I cannot listen to or watch a recording. Write down what matters in it."
    if filetype.is_image(content):
        return "I cannot open this picture. Send it as a PNG or JPEG of ordinary size."
    return None
