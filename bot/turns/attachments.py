"""Files that people attach, on their way into `/workspace/in/`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from agents.seam import Files
from bot.platforms.interface import Attachment, PermanentError, Surface
from bot.platforms.retrying import retry_for
from bot.render.plain import literal

MB = 1024 * 1024
IMAGES = {".png", ".jpg", ".jpeg", ".gif", ".webp"}
IMAGE_BYTES = 3_750_000
"""Model APIs take 5 MB of base64."""
DOWNLOAD_SECONDS = 120


@dataclass
class Received:
    paths: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


def safe_name(name: str) -> str:
    """A name that stays in its folder, and that no shell or program takes for more than a name."""
    path = PurePosixPath(re.sub(r"[^\w.+-]+", "_", re.split(r"[/\\]", name)[-1]).lstrip(".-") or "file")
    return path.stem[:50] + path.suffix[:10]


async def receive(
    attachments: Sequence[Attachment], surface: Surface, files: Files, megabytes: int
) -> Received:
    received = Received()
    for attachment in attachments:
        refusal = f"I did not read {literal(attachment.name)}:"
        if attachment.size > megabytes * MB:
            size = f"it is {attachment.size / MB:.1f} MB and the limit is {megabytes} MB"
            received.refusals.append(f"{refusal} {size}. Send a smaller file.")
            continue
        try:
            content = await retry_for(partial(surface.download, attachment, megabytes * MB), DOWNLOAD_SECONDS)
        except PermanentError as fault:
            received.refusals.append(f"{refusal} {literal(str(fault))}")
            continue
        path = PurePosixPath("in", safe_name(attachment.name))
        while str(path) in received.paths:
            path = path.with_stem(f"{path.stem}_{len(received.paths) + 1}")
        await files.save({str(path): content})
        received.paths.append(str(path))
        if path.suffix.lower() in IMAGES and len(content) <= IMAGE_BYTES:
            received.images.append(str(path))
    return received
