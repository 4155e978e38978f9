"""Scores a model, as the team's, on a fixed set of model-labelled requests."""

KINDS = ("routing", "asking", "memory", "code", "citations", "chat", "silence", "reminders")
SPLITS = ("tuning", "held-out", "examples")
"""The fixed set's two parts, and the souls' own example requests."""
