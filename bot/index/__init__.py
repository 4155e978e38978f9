"""The chat index: a searchable copy of the channels that the bot is in."""
