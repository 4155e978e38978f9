"""Plan, collect in parallel, analyse, write, review."""

from agents.patterns.report.pipeline import build

__all__ = ["build"]
