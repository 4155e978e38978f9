"""Measurements of the real program against the fakes. Run them from the repository's root."""
