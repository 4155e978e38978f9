import io
import wave
from hashlib import sha256

import pytest
from PIL import Image

from bot.platforms.interface import Attachment
from bot.turns.attachments import TEXT_BYTES, receive, safe_name


class Thread:
    """A thread's workspace, and the platform that its files come from."""

    def __init__(self):
        self.stored = {}

    async def listing(self):
        return {path: sha256(content).hexdigest() for path, content in self.stored.items()}

    async def save(self, changes):
        self.stored |= changes

    async def download(self, attachment, limit):
        return bytes.fromhex(attachment.locator)

    async def gets(self, *files):
        return await receive([Attachment(name, len(data), data.hex()) for name, data in files], self, self, 1)


def picture(kind):
    Image.new("RGB", (4, 4)).save(out := io.BytesIO(), kind)
    return out.getvalue()


async def test_no_file_replaces_another_and_a_second_reading_makes_no_copies():
    thread = Thread()
    thread.stored["in/data/unpacked.txt"] = b"0"
    messages = [[("image.png", b"1")], [("image.png", b"2"), ("Image.PNG", b"3"), ("data", b"4")]]
    for _ in range(2):
        paths = [(await thread.gets(*files)).paths for files in messages]
        assert paths == [["in/image.png"], ["in/image_2.png", "in/Image_3.PNG", "in/data_2"]]
        assert list(thread.stored.values()) == [b"0", b"1", b"2", b"3", b"4"]


async def test_a_picture_is_known_by_its_bytes():
    received = await Thread().gets(
        ("photo.png", picture("JPEG")), ("scan", picture("TIFF")), ("cars.png", b"BMW,Audi\n1,2\n")
    )
    assert received.images == ["in/photo.png", "in/scan"]
    assert received.texts == {"in/cars.png": "BMW,Audi\n1,2\n"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ["ok", "città;prezzo\nZürich;9 €\n", "बिक्री 🎉 结论", "\x1b[31mFAILED\x1b[0m ✗ │ ├── }{$%^&*\n"]
)
async def test_a_small_text_file_gives_its_text_however_it_was_saved(text, encoding):
    received = await Thread().gets(("message.txt", text.replace("\n", "\r\n").encode(encoding)))
    assert received.texts == {"in/message.txt": text}


async def test_only_so_much_text_goes_into_a_prompt_and_no_binary_file_does():
    half = b"a line\n" * (TEXT_BYTES // 12)
    received = await Thread().gets(
        ("a.log", half), ("b.log", half), ("c.pdf", b"%PDF-1.4\n"), ("d.bin", bytes(range(256))), ("e", b"e")
    )
    assert (list(received.texts), len(received.paths), received.refusals) == (["in/a.log", "in/e"], 5, [])


async def test_a_recording_and_a_picture_that_cannot_be_opened_are_kept_and_named():
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(100))
    heic = b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(50)
    received = await Thread().gets(("voice.wav", sound.getvalue()), ("IMG.heic", heic))
    assert (len(received.paths), received.images, received.texts) == (2, [], {})
    assert "voice.wav only as a file: I cannot listen" in received.refusals[0]
    assert "IMG.heic only as a file: I cannot open this picture" in received.refusals[1]


@pytest.mark.parametrize("name", ["बिक्री.csv", "ยอดขาย_ปีนี้.xlsx", "مُبيعات.txt", "売上.csv", "a+b-c.tar.gz"])
def test_a_name_in_any_script_is_kept(name):
    assert safe_name(name) == name


def test_a_name_from_a_mac_is_the_name_that_a_model_would_type():
    assert safe_name("re\u0301sume\u0301 (1).pdf") == "r\u00e9sum\u00e9_1_.pdf"


async def test_a_file_in_a_legacy_encoding_is_read_as_far_as_is_certain_and_the_cause_is_named():
    tree = "├── a\n│   └── b\n" * 20
    received = await Thread().gets(("a.csv", "Café;9\n".encode("cp1252")), ("tree.txt", tree.encode()))
    assert received.texts == {"in/a.csv": "Caf\ufffd;9\n", "in/tree.txt": tree}
    assert received.refusals == ["I could not read some characters of a.csv. Save it as UTF-8."]
