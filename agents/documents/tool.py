"""What `read_file` does with a document."""

from dataclasses import dataclass

from langchain_core.tools import ToolException

from agents.context import current_turn
from agents.documents.kinds import Kind, kind_of
from agents.documents.pages import Excerpt, to_source
from agents.documents.reader import DocumentReader
from agents.documents.view import view
from agents.extraction.worker import Unreadable


@dataclass(frozen=True)
class DocumentFile:
    path: str
    kind: Kind
    body: bytes
    digest: str


async def read_document(
    reader: DocumentReader, file: DocumentFile, page: int, offset: int, limit: int | None
) -> str:
    """What is shown is in the thread's ledger before the model sees it."""
    try:
        document = await reader.read(file.body, file.digest, file.kind)
    except Unreadable as error:
        raise ToolException(f"Error: {file.path} was not read: {error}") from None
    text, source = view(document, file.path, page, offset, limit)
    await current_turn().ledger.add(source)
    return text


async def record_csv_lines(path: str, text: str) -> None:
    """A CSV file that was read as it is stored can be cited too, as one page."""
    if kind_of(path, b"") == "csv":
        # In `7,250` the comma may part two cells or mark thousands, so both readings are kept.
        excerpt = Excerpt(1, "", f"{text}\n{text.replace(',', ' | ')}")
        await current_turn().ledger.add(to_source(path, [excerpt]))
