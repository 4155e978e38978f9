"""Plain code that holds an answer against the thread's ledger."""

from agents.evidence.check import annotate, claims_nothing, find_problems, render_checked

__all__ = ["annotate", "claims_nothing", "find_problems", "render_checked"]
