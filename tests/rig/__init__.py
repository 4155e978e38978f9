"""Runs the real program, as processes, against the fakes."""
