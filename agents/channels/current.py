"""The file of the channel in which the running turn takes place."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from agents.channels.file import ChannelFile

_file: ContextVar[ChannelFile | None] = ContextVar("channel_file", default=None)


def channel_file() -> ChannelFile | None:
    """Give the current turn's channel file as it stood when the turn began, or None if the channel has none."""
    return _file.get()


def channel_instructions() -> str:
    """Give the text to append to a soul's instructions. It is the same for a whole turn, and often empty."""
    file = channel_file()
    return f"\n\nInstructions for this channel:\n{file.instructions}" if file and file.instructions else ""


@contextmanager
def working_in(file: ChannelFile | None) -> Iterator[None]:
    token = _file.set(file)
    try:
        yield
    finally:
        _file.reset(token)
