"""Applies edits of souls, skills and channel files while the bot runs."""
