"""A few worker processes that run `extract.py`, so that no page can stall the bot or use up its memory."""

from langchain_core.tools import ToolException

from agents.extraction.pool import WorkerCrashed, WorkerPool
from agents.extraction.worker import Unreadable
from agents.web import extract
from agents.web.download import Download

MAX_SECONDS = 30.0
MAX_WORKERS = 3


class Extractors:
    def __init__(self) -> None:
        self._pool = WorkerPool(extract.__file__, MAX_WORKERS, extract.MAX_CHARACTERS)

    async def text_of(self, download: Download) -> tuple[str, str]:
        """Give the title and the main text. Raises `ToolException`."""
        job = {"content_type": download.content_type, "url": download.url}
        try:
            result = await self._pool.run(download.body, job, MAX_SECONDS)
        except TimeoutError:
            raise ToolException(f"The page's text was not read within {MAX_SECONDS:g} seconds.") from None
        except WorkerCrashed:
            raise ToolException("The page is too damaged or too complex to read.") from None
        except Unreadable as error:
            raise ToolException(str(error)) from None
        return result["title"], result["text"]

    async def close(self) -> None:
        await self._pool.close()
