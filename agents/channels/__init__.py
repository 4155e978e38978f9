"""Channel files: how the team works in one channel."""

from agents.channels.current import channel_file, channel_instructions
from agents.channels.file import ChannelFile

__all__ = ["ChannelFile", "channel_file", "channel_instructions"]
