"""Plain code that checks an answer against the thread's ledger."""

from agents.evidence.check import claims_nothing, find_problems
from agents.evidence.files import check_files
from agents.evidence.notes import Author
from agents.evidence.posts import annotate, render_checked, render_document

__all__ = [
    "Author",
    "annotate",
    "check_files",
    "claims_nothing",
    "find_problems",
    "render_checked",
    "render_document",
]
