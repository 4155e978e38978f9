"""The zip archive of XML parts that Word, PowerPoint and Excel files share."""

import io
import posixpath
import zipfile
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree  # type: ignore[import-untyped]

from agents.extraction.worker import Unreadable

MAX_UNPACKED_MB = 256
MAX_PARTS = 20_000
OTHER_FORMAT = (
    "it is not text, PDF, .docx, .pptx or .xlsx. Ask for one of those, or inspect it with a program."
)
_OLD_FORMATS = {
    "WordDocument": ("Word", "doc"),
    "PowerPoint Document": ("PowerPoint", "ppt"),
    "Workbook": ("Excel", "xls"),
    "Book": ("Excel", "xls"),
}
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


class Relation(NamedTuple):
    kind: str
    """The last word of its type, such as `footnotes`."""
    target: str
    """The name of a part, or an address outside the file."""


class Package:
    def __init__(self, body: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(body))
        parts = self._archive.infolist()
        self._names = {part.filename.replace("\\", "/").lower(): part for part in parts}
        if "_rels/.rels" not in self._names:
            raise Unreadable(OTHER_FORMAT)
        # zipfile unpacks no more of a part than its stated size.
        if len(parts) > MAX_PARTS or sum(part.file_size for part in parts) > MAX_UNPACKED_MB << 20:
            raise Unreadable(
                f"it unpacks to over {MAX_UNPACKED_MB} MB or {MAX_PARTS:,} parts. Ask for a part of it."
            )
        self.main = next(iter(self.related("", "officeDocument")), "")
        if not self.main.endswith(".xml"):
            raise Unreadable(OTHER_FORMAT)
        self.root = self.xml(self.main)
        self.root_tag = tag(self.root)

    def read(self, name: str) -> bytes:
        with self._archive.open(part := self._names[name.lower()]) as file:
            return file.read(part.file_size)

    def xml(self, name: str) -> Any:
        try:
            return etree.fromstring(self.read(name), _PARSER)
        except etree.XMLSyntaxError as error:
            if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
                raise MemoryError from error
            raise

    def relations(self, name: str) -> dict[str, Relation]:
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        relations = {}
        for element in self.xml(listing) if listing.lower() in self._names else ():
            target = element.get("Target", "")
            if element.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, unquote(target))).lstrip("/")
            relations[element.get("Id")] = Relation(element.get("Type", "").rpartition("/")[2], target)
        return relations

    def related(self, name: str, kind: str) -> list[str]:
        """List the parts of one kind that a part refers to."""
        targets = (one.target for one in self.relations(name).values() if one.kind == kind)
        return [target for target in targets if target.lower() in self._names]


def tag(element: Any) -> str:
    """Give an element's name without its namespace, which differs in files saved as "Strict"."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str) -> str:
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), "")


def plain_text(element: Any) -> str:
    paragraphs = element.findall(".//{*}p") or [element]
    return " ".join("".join(one.itertext("{*}t", "{*}text", with_tail=False)) for one in paragraphs).strip()


def why_compound_is_unreadable(body: bytes) -> str:
    """A compound file's directory names its streams in UTF-16."""

    def has_stream(name: str) -> bool:
        return f"{name}\0".encode("utf-16-le") in body

    if has_stream("EncryptedPackage"):
        return "it is locked with a password or a sensitivity label. Ask for a copy without one."
    for stream, (program, suffix) in _OLD_FORMATS.items():
        if has_stream(stream):
            return (
                f"it is in the old binary format of {program} (.{suffix}). Ask for it as .{suffix}x or PDF."
            )
    return "it is in an old binary format of Office, or damaged. Ask for it as .docx, .pptx, .xlsx or PDF."
