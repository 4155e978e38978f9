"""Plain code that checks an answer against the thread's ledger."""

from agents.evidence.check import annotate, claims_nothing, find_problems, render_checked, render_document
from agents.evidence.files import check_files
from agents.evidence.notes import Author

__all__ = [
    "Author",
    "annotate",
    "check_files",
    "claims_nothing",
    "find_problems",
    "render_checked",
    "render_document",
]
