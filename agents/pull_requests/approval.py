"""The question that shows the requester what is about to be pushed."""

from collections.abc import Sequence
from textwrap import indent

from agents.evidence.text import literal
from agents.pull_requests import text
from agents.pull_requests.catch_up import Standing
from agents.pull_requests.description import Wording
from agents.pull_requests.diffs import ChangedFile, Diff, spelled_out

DIFF_FILE = "changes.diff"
INLINE_CHARACTERS = 1_500
MOST_LISTED = 15


def is_attached(diff: Diff) -> bool:
    """A chat ends a code block at any three backticks."""
    return len(diff.text) > INLINE_CHARACTERS or "```" in diff.text


def question(
    standing: Standing, branch: str, wording: Wording, diff: Diff, receipts: str, *, public: bool
) -> str:
    words = spelled_out(f"{wording.title}\n\n{wording.description}".strip())
    shown = (
        f"The whole diff is in the attached {DIFF_FILE}." if is_attached(diff) else f"```diff\n{diff.text}```"
    )
    parts = [
        _opening(standing, branch, public=public),
        indent(words, "    "),
        *_warnings(standing, wording, diff),
        f"**{len(diff.files)} {'file' if len(diff.files) == 1 else 'files'}**",
        _file_list(diff.files),
        shown,
        receipts,
    ]
    return "\n\n".join(parts)


def _opening(standing: Standing, branch: str, *, public: bool) -> str:
    checkout = standing.checkout
    where = literal.span(checkout.repository, 200) + (" (public)" if public else "")
    if standing.head and (pull_request := standing.pull_request):
        link = literal.link(f"pull request #{pull_request.number}", pull_request.url)
        return f"**Add this commit to {link}** in {where}?"
    route = f"From {literal.span(branch, 200)} into {literal.span(checkout.branch, 200)}."
    earlier = f" {standing.ending}, so this is a new one." if standing.ending else ""
    return f"**Open this draft pull request** in {where}? {route}{earlier}"


def _warnings(standing: Standing, wording: Wording, diff: Diff) -> list[str]:
    warnings = []
    if ci := [file for file in diff.files if file.is_ci]:
        names = ", ".join(_name(file.path) for file in ci[:MOST_LISTED])
        more = f" and {len(ci) - MOST_LISTED} more" if ci[MOST_LISTED:] else ""
        warnings.append(
            f"⚠️ **This changes CI's own files:** {names}{more}. CI may run them as soon as they are pushed, "
            "with its secrets."
        )
    if diff.adds_hidden:
        warnings.append("⚠️ It adds characters that do not show. The diff spells them out, as in `\\u202e`.")
    repository = standing.checkout.repository.lower()
    if issues := sorted(text.closed_by(f"{wording.title}\n.\n{wording.description}", repository)):
        names = ", ".join(f"`{'' if name == repository else name}#{number}`" for name, number in issues)
        warnings.append(f"Merging it closes {names}, as you asked.")
    if standing.merged_in:
        warnings.append("It goes on top of commits that people have pushed meanwhile.")
    return warnings


def _file_list(files: Sequence[ChangedFile]) -> str:
    """Files whose content the diff cannot show come first, so that a long list does not hide them."""
    ordered = sorted(files, key=lambda file: not file.is_binary)
    lines = [
        f"- {_name(file.old_path) + ' → ' if file.old_path != file.path else ''}{_name(file.path)}"
        f" · {', '.join(file.notes)}"
        for file in ordered[:MOST_LISTED]
    ]
    if more := len(files[MOST_LISTED:]):
        lines.append(f"- and {more} more, in the diff")
    return "\n".join(lines)


def _name(path: str) -> str:
    return literal.span(spelled_out(path).replace("\n", "\\n").replace("\t", "\\t"), 200)
