"""The terminal as a place to talk: answers on stdout, progress on stderr."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text

from bot.platforms.interface import Attachment, Message, Part, PermanentError, Place, Profile
from bot.posting.progress import TurnProgress
from bot.store.turns import TurnRecord
from bot.turns.attachments import safe_name

# A page or a program could otherwise send the terminal commands of its own.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Terminal:
    name = "terminal"
    file_limit = 1024**3

    def __init__(self, downloads: Path) -> None:
        self._downloads = downloads
        self._out = Console()
        self._err = Console(stderr=True)
        self._spinner = self._err.status("")

    async def profile(self, place: Place, person: str) -> Profile:
        return Profile("")

    async def history(self, place: Place, before: Message, since: float) -> Sequence[Message]:
        return []

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        try:
            return await asyncio.to_thread(Path(attachment.locator).read_bytes)
        except OSError as error:
            raise PermanentError(f"{error.strerror}.") from error

    def render(self, markdown: str) -> Sequence[str]:
        return [CONTROLS.sub("", markdown)] if markdown else []

    async def post(self, place: Place, part: Part) -> str:
        self._spinner.stop()
        if part.file_name:
            path = self._downloads / safe_name(part.file_name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(part.file)
            print(f"Attached: {path}", flush=True)
            return part.key
        options = [button.label for button in part.buttons if button.value.startswith("pick:")]
        text = "\n".join([part.text, *(f"\n- {CONTROLS.sub('', option)}" for option in options)])
        if self._out.is_terminal:
            self._out.print(Markdown(text, hyperlinks=False))
        else:
            print(text, flush=True)
        return part.key

    async def find(self, place: Place, part: Part, since: float) -> str | None:
        """A screen cannot be read back, so an answer that may have been printed is printed again."""
        return None

    async def edit(self, place: Place, post: str, part: Part) -> None:
        """What is printed stays as it is."""

    @contextmanager
    def show(self, turn: TurnRecord, progress: TurnProgress) -> Iterator[None]:
        self._spinner.start()
        task = asyncio.create_task(self._follow(progress))
        try:
            yield
        finally:
            task.cancel()
            self._spinner.stop()

    def show_queued(self, turn: TurnRecord) -> None:
        """The person at the terminal is waiting already."""

    async def _follow(self, progress: TurnProgress) -> None:
        printed: list[str] = []
        while await progress.changed.wait():
            progress.changed.clear()
            doing = [f"{job.soul}: {job.text}".lstrip(": ") for job in progress.jobs() if job.text]
            lines = [CONTROLS.sub("", line) for line in doing]
            for line in lines:
                if line not in printed:
                    self._err.print(Text(line, "dim"), soft_wrap=True)
            printed = lines
            now = " ".join(CONTROLS.sub("", progress.preview[-60:]).split()) or "".join(lines[-1:])
            self._spinner.update(Text(now, "dim"))
