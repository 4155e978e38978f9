"""Plain code that holds an answer against the thread's ledger."""

from agents.evidence.check import claims_nothing, faults, mark, vouch

__all__ = ["claims_nothing", "faults", "mark", "vouch"]
