"""A conversation's workspace, stored by content."""

from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from bot.database.interface import Queries, Statement, marks
from bot.store.chunks import Batches, Content, Uploader, download, remove_unused_chunks

INLINE_BYTES = 64 * 1024
"""A save carries this much in its own transaction. The rest is uploaded in chunks before it."""
ROWS_PER_STATEMENT = 500
WITH_CONTENTS = "crew_files JOIN crew_contents USING (conversation, digest)"
UNATTACHED = (
    "conversation = ? AND attached != digest "
    "AND (substr(path, 1, 4) = 'out/' OR substr(path, 1, 8) = 'article/')"
)
DELETE_FILES = "DELETE FROM crew_files WHERE (conversation, path) IN (VALUES {rows})"
INSERT_CONTENTS = (
    "INSERT INTO crew_contents (conversation, digest, content, upload, size) VALUES {rows} "
    "ON CONFLICT DO NOTHING"
)
INSERT_FILES = (
    "INSERT INTO crew_files (conversation, path, digest, executable) VALUES {rows} "
    "ON CONFLICT (conversation, path) DO UPDATE SET digest = excluded.digest, executable = excluded.executable"
)
DELETE_UNUSED_CONTENTS = (
    "DELETE FROM crew_contents WHERE conversation = ? "
    "AND digest NOT IN (SELECT digest FROM crew_files WHERE conversation = ?) RETURNING upload"
)


@dataclass(frozen=True)
class StoredFiles:
    database: Queries
    conversation: str

    async def listing(self) -> Mapping[str, str]:
        sql = "SELECT path, digest, executable FROM crew_files WHERE conversation = ?"
        rows = await self.database.rows(sql, self.conversation)
        return {row["path"]: f"{row['digest']}+x" if row["executable"] else row["digest"] for row in rows}

    async def read(self, path: str) -> bytes:
        return b"".join([chunk async for chunk in self.stream(path)])

    async def stream(self, path: str) -> AsyncIterator[bytes]:
        sql = f"SELECT content, upload, size FROM {WITH_CONTENTS} WHERE conversation = ? AND path = ?"
        rows = await self.database.rows(sql, self.conversation, path)
        if not rows:
            raise KeyError(path)
        [row] = rows
        if row["upload"] is None:
            yield bytes(row["content"])
            return
        async for chunk in download(self.database, self.conversation, row["upload"], row["size"]):
            yield chunk

    async def save(
        self, changes: Mapping[str, bytes | Path | None], executable: Collection[str] = ()
    ) -> None:
        conversation, executable = self.conversation, set(executable)
        uploader = Uploader(self.database, conversation)
        contents = await _prepare_contents(changes, uploader)
        removed = [(conversation, path) for path, source in changes.items() if source is None]
        stored = [(conversation, one.digest, one.inline, one.upload, one.size) for one in contents.values()]
        named = [(conversation, path, one.digest, int(path in executable)) for path, one in contents.items()]
        *_, deleted = await self.database.run(
            *_for_rows(DELETE_FILES, removed),
            *_for_rows(INSERT_CONTENTS, stored),
            *_for_rows(INSERT_FILES, named),
            (DELETE_UNUSED_CONTENTS, conversation, conversation),
        )
        # This save's own upload is unused if the same content was stored already.
        if uploads := uploader.uploads | {row["upload"] for row in deleted if row["upload"]}:
            await remove_unused_chunks(self.database, conversation, uploads)

    async def erase(self) -> None:
        """Delete every file, in short transactions. If it is interrupted, it can be run again."""
        _, contents = await self.database.run(
            ("DELETE FROM crew_files WHERE conversation = ?", self.conversation),
            (
                "SELECT digest, length(content) AS size FROM crew_contents WHERE conversation = ?",
                self.conversation,
            ),
        )
        batches = Batches(self.database)
        for content in contents:
            delete = "DELETE FROM crew_contents WHERE conversation = ? AND digest = ?"
            await batches.add((delete, self.conversation, content["digest"]), content["size"])
        await batches.flush()
        await remove_unused_chunks(self.database, self.conversation)

    async def unattached(self) -> dict[str, int]:
        """Return the size of each file in `out/` and `article/` that changed since the last answer."""
        rows = await self.database.rows(
            f"SELECT path, coalesce(size, length(content)) AS size FROM {WITH_CONTENTS} "
            f"WHERE {UNATTACHED} ORDER BY path",
            self.conversation,
        )
        return {row["path"]: row["size"] for row in rows}

    def attaching(self) -> Statement:
        """Return the statement that marks those files as attached."""
        return f"UPDATE crew_files SET attached = digest WHERE {UNATTACHED}", self.conversation


async def _prepare_contents(
    changes: Mapping[str, bytes | Path | None], uploader: Uploader
) -> dict[str, Content]:
    """Upload what does not fit in the save's own transaction, and return the content of each path."""
    contents = {}
    room = INLINE_BYTES
    for path, source in changes.items():
        if source is None:
            continue
        size = source.stat().st_size if isinstance(source, Path) else len(source)
        if size > room:
            contents[path] = await uploader.add(source)
            continue
        data = source.read_bytes() if isinstance(source, Path) else source
        contents[path] = Content(sha256(data).hexdigest(), len(data), inline=data)
        # Empty files use up room too, or thousands of them would be read on the event loop.
        room -= max(size, INLINE_BYTES // 100)
    await uploader.flush()
    return contents


def _for_rows(sql: str, rows: Sequence[Sequence[object]]) -> Iterator[Statement]:
    """Yield statements that have the rows in the place of `{rows}`, a limited number in each."""
    for start in range(0, len(rows), ROWS_PER_STATEMENT):
        some = rows[start : start + ROWS_PER_STATEMENT]
        placeholders = ", ".join(f"({marks(row)})" for row in some)
        yield sql.format(rows=placeholders), *(value for row in some for value in row)
