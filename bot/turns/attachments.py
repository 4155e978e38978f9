"""Files that people attach, on their way into `/workspace/in/`."""

import asyncio
import hashlib
import itertools
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

import filetype  # type: ignore[import-untyped]
from w3lib.encoding import html_to_unicode

from agents.seam import Files
from bot.platforms.interface import Attachment, PermanentError, Surface
from bot.platforms.retry import retry_for
from bot.render.plain import literal

MB = 1024 * 1024
TEXT_BYTES = 64 * 1024
"""How much of one message's text files goes into the prompt. A file past that is only named."""
PICTURES = {f"image/{kind}" for kind in ("png", "apng", "jpeg", "gif", "webp", "bmp", "tiff", "avif")}
RECORDINGS = {".aac", ".m4a", ".mov", ".mp3", ".mp4", ".ogg", ".opus", ".wav", ".webm"}
REPLACEMENT = "\ufffd"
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
    # Persian and Sinhala have these joiners inside words. They are not seen, so nobody could type the path.
    name = re.sub("[\u200c\u200d]", "", name)
    # `\w` would leave out combining marks, which are the vowels of many scripts.
    kept = "".join(char if char in "_.+-" or unicodedata.category(char)[0] in "LMN" else " " for char in name)
    path = PurePosixPath(re.sub(" +", "_", kept).lstrip(".-") or "file")
    # What follows the last dot can be most of the name, as in `v1.2 notes for everyone`.
    ending = path.suffix if len(path.suffix.encode()) <= 20 else ""
    return path.name.removesuffix(ending)[:50] + ending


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
        media_type = _media_type(content)
        if media_type in PICTURES:
            received.images.append(path)
        elif len(content) <= text_room and (text := _text_of(content)) is not None:
            received.texts[path] = text
            text_room -= len(content)
            if REPLACEMENT in text and REPLACEMENT.encode() not in content:
                received.refusals.append(f"I could not read some characters of {name}. Save it as UTF-8.")
        elif reason := _why_unreadable(media_type or _type_by_name(attachment.name)):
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


def _media_type(content: bytes) -> str:
    # A text can start like a picture, as `BMW,Audi` does, but holds no control bytes.
    if not re.search(rb"[\0-\x08\x1a]", content[:1024]):
        return ""
    return filetype.guess_mime(content) or ""


def _type_by_name(name: str) -> str:
    """Browsers record clips in containers that have no known signature."""
    ending = PurePosixPath(name).suffix.lower()
    return "audio/unknown" if ending in RECORDINGS else ""


def _text_of(content: bytes) -> str | None:
    """Read UTF-8, or what a byte order mark names. A guessed encoding garbles some short files in silence."""
    _, text = html_to_unicode("text/plain; charset=utf-8", content)
    # A PDF can be all ASCII, and is still not its text.
    if re.search(r"[\0-\x06]|^%PDF-", text):
        return None
    return text.replace("\r\n", "\n")


def _why_unreadable(media_type: str) -> str | None:
    """Say why neither a model nor a tool can make out what such a file shows or says."""
    if media_type.startswith(("audio/", "video/")):
        return "I cannot listen to or watch a recording. Write down what matters in it."
    if media_type.startswith("image/"):
        return "I cannot open this picture. Send it as a PNG or JPEG."
    return None
