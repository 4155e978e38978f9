"""Turns a file's bytes into a picture that every provider takes. This is slow, so it runs off the event loop."""

import base64
from io import BytesIO

from PIL import ExifTags, Image, ImageOps

LONGEST_SIDE = 2000
"""Pixels. Providers scale a larger picture down themselves, and Anthropic refuses it among many."""
MOST_BYTES = 1_000_000
"""A job's pictures at this size stay below Anthropic's 32 MB for a request."""
MOST_PIXELS = 50_000_000
"""Decoding takes four bytes a pixel. A JPEG is decoded at a fraction of its size, and may have more."""
_ACCEPTED = ("PNG", "JPEG", "WEBP", "GIF")
# Pillow knows more formats, but hands some of them to other programs.
_READ = (*_ACCEPTED, "BMP", "TIFF", "AVIF", "ICO")


class UnusablePicture(Exception):
    """The text ends the sentence "It is not shown, because ..."."""


def data_url(content: bytes) -> str:
    """Return the picture under its real type: unchanged if providers take it, and else converted and scaled."""
    try:
        with Image.open(BytesIO(content), formats=_READ) as image:
            kind, size = image.format, image.size
            scale = min(LONGEST_SIDE / max(size), 1)
            image.draft(None, (max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)))
            if image.width * image.height > MOST_PIXELS:
                raise UnusablePicture("it has too many pixels")
            upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
            plain = upright and image.mode != "CMYK" and not getattr(image, "is_animated", False)
            image.load()
            if not (kind in _ACCEPTED and plain and scale == 1 and len(content) <= MOST_BYTES):
                kind, content = _convert(image)
    except Image.DecompressionBombError as error:
        raise UnusablePicture("it has too many pixels") from error
    except UnusablePicture:
        raise
    # Each of Pillow's decoders has its own errors for a damaged file.
    except Exception as error:
        raise UnusablePicture("it is damaged, or not in a format that can be read") from error
    return f"data:image/{str(kind).lower()};base64,{base64.b64encode(content).decode()}"


def _convert(image: Image.Image) -> tuple[str, bytes]:
    """Keep a screenshot sharp as PNG if that fits. A photo, or anything larger, becomes a JPEG."""
    is_photo = image.format in ("JPEG", "MPO")
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda value: value / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image = ImageOps.exif_transpose(image)
    if not is_photo and len(content := _encode(image, "PNG")) <= MOST_BYTES:
        return "PNG", content
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    while len(content := _encode(image, "JPEG")) > MOST_BYTES:
        side = max(image.size) * 3 // 4
        image.thumbnail((side, side))
    return "JPEG", content


def _encode(image: Image.Image, kind: str) -> bytes:
    buffer = BytesIO()
    image.save(buffer, kind, quality=85)
    return buffer.getvalue()
