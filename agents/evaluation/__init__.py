"""Scores a model, as the team's, on a fixed set of model-labelled requests."""

KINDS = ("routing", "asking", "memory", "code", "citations", "chat", "silence", "reminders")
OWN = "own"
"""The kind and the split of the operator's own cases."""
OWN_FOLDER = "evals"
SPLITS = ("tuning", "held-out", "examples", OWN)
"""The fixed set's two parts, the souls' own example requests, and the operator's cases."""
