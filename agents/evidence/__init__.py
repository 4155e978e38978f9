"""Plain code that holds an answer against the thread's ledger."""

from agents.evidence.check import faults, mark, vouch

__all__ = ["faults", "mark", "vouch"]
