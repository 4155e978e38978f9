"""A picture reaches the model under its real type and at a size that it takes, or is named to it."""

import base64
import random
from dataclasses import replace
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage
from PIL import ExifTags, Image

from agents.context import Job, working_on
from agents.graph.pictures import JOB_PICTURES, with_pictures
from agents.models import pictures
from agents.models.pictures import LONGEST_SIDE, MOST_BYTES, UnusablePicture, data_url
from agents.seam import ChatLine
from agents.standalone import standalone_turn
from tests.fakes.model_rules import bad_picture
from tests.models.samples import opened, picture


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF"])
def test_a_picture_that_providers_take_is_sent_as_it_is(kind):
    content = picture(kind)
    assert data_url(content) == f"data:image/{kind.lower()};base64,{base64.b64encode(content).decode()}"


def turned():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return picture("JPEG", exif=exif)


FRAMES = {"save_all": True, "append_images": [Image.new("RGB", (8, 6), "blue")]}
CONVERTED = {
    "BMP": (picture("BMP"), (8, 6)),
    "TIFF": (picture("TIFF"), (8, 6)),
    "AVIF": (picture("AVIF"), (8, 6)),
    "animated GIF": (picture("GIF", **FRAMES), (8, 6)),
    "a phone's two-frame JPEG": (picture("MPO", **FRAMES), (8, 6)),
    "CMYK": (picture("JPEG", mode="CMYK", colour=(0, 255, 255, 0)), (8, 6)),
    "held sideways": (turned(), (6, 8)),
    "a long screenshot": (picture(size=(100, 10_000)), (20, LONGEST_SIDE)),
    "a thin line": (picture("JPEG", size=(9000, 1)), (LONGEST_SIDE, 1)),
}


@pytest.mark.parametrize("case", CONVERTED)
def test_any_other_is_converted(case):
    content, size = CONVERTED[case]
    url = data_url(content)
    image = opened(url)
    red, green, blue = image.convert("RGB").getpixel((0, 0))
    assert (bad_picture(url), image.size, getattr(image, "n_frames", 1)) == (None, size, 1)
    assert red > 240 and green < 15 and blue < 15


@pytest.mark.parametrize(
    ("kind", "mode", "size"), [("JPEG", "RGB", (2400, 1200)), ("PNG", "RGBA", (900, 600))]
)
def test_a_large_file_is_made_small_and_keeps_its_shape(kind, mode, size):
    noise = Image.frombytes(mode, size, random.Random(1).randbytes(size[0] * size[1] * len(mode)))
    noise.save(buffer := BytesIO(), kind, quality=95)
    url = data_url(buffer.getvalue())
    assert len(buffer.getvalue()) > 2 * MOST_BYTES and len(url) < MOST_BYTES * 1.34
    assert opened(url).width / opened(url).height == pytest.approx(size[0] / size[1], abs=0.01)


def test_a_small_file_with_a_huge_picture_is_not_decoded():
    with pytest.raises(UnusablePicture, match="too many pixels"):
        data_url(picture(size=(8000, 8000), mode="1", colour=1))


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"]),
    st.integers(0, 150),
    st.binary(max_size=3),
    st.booleans(),
)
def test_a_damaged_file_is_refused_or_sent_in_a_sound_form(kind, place, damage, cut):
    content = picture(kind)
    try:
        url = data_url(content[:place] + damage + (b"" if cut else content[place + len(damage) :]))
    except UnusablePicture:
        return
    assert bad_picture(url) is None


def with_paths(*paths):
    return HumanMessage("Look.", response_metadata={"images": list(paths)})


def shown(messages):
    blocks = [block for message in messages if isinstance(message.content, list) for block in message.content]
    return [opened(block["image_url"]["url"]).width for block in blocks if "image_url" in block]


@pytest.fixture
async def turn():
    """Its workspace has the pictures 1 to 30, each as many pixels wide as its name says."""
    turn = standalone_turn("thread")
    await turn.files.save({str(width): picture(size=(width, 1)) for width in range(1, 31)})
    return turn


async def attach(turn, messages, versions=None, opening=1):
    with working_on(turn, Job("job", "coder")):
        return await with_pictures(messages, opening, {} if versions is None else versions)


async def test_each_picture_that_is_not_shown_is_named(turn):
    await turn.files.save({"logo.svg": b"<svg/>"})
    [message] = await attach(turn, [with_paths("1", "2", "3", "logo.svg", "gone.png")])
    assert shown([message]) == [2, 3]
    for note in (
        "1 is not shown, because there is no room",
        "logo.svg is not shown",
        "gone.png is not shown",
    ):
        assert note in message.text


async def test_all_of_a_requests_pictures_are_shown(turn):
    paths = tuple("234567")
    turn = replace(turn, request=[ChatLine("1", "person", "Ada", "Look.", paths)])
    assert shown(await attach(turn, [with_paths("1"), with_paths(*paths)], opening=2)) == [2, 3, 4, 5, 6, 7]


async def test_later_pictures_displace_none_and_a_changed_file_changes_nothing(turn, monkeypatch):
    messages, versions = [with_paths("1", "2", "3", "4")], {}
    first = await attach(turn, messages, versions)
    await turn.files.save({"1": picture(size=(99, 1)), "2": None})
    messages += [AIMessage("More."), with_paths(*map(str, range(5, 31)))]

    second = await attach(turn, messages, versions)
    monkeypatch.delattr(pictures, "data_url")
    third = await attach(turn, messages, versions)

    assert second[:1] == first and third == second
    assert shown(second) == list(range(1, JOB_PICTURES + 1))
    assert "21 is not shown" in second[-1].text
