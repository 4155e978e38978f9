"""What GitHub and Gitea have in common: Gitea's API follows GitHub's in these."""

import base64
from typing import Any, Literal
from urllib.parse import quote

from agents.forges.interface import Comment, PullRequest, RepoInfo


def basic_authorization(token: str) -> str:
    """Both forges take the token as the password, whatever the user's name."""
    return "Basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode() if token else ""


def file_address(path: str, first_line: int, last_line: int, source_view: str) -> str:
    """The end of a permalink. A file that is shown rendered has lines only under the query `source_view`."""
    if not first_line:
        return quote(path)
    rendered = path.lower().endswith((".md", ".markdown", ".rst", ".adoc", ".csv", ".tsv", ".ipynb", ".svg"))
    lines = f"#L{first_line}-L{last_line}" if last_line > first_line else f"#L{first_line}"
    return quote(path) + (f"?{source_view}" if rendered else "") + lines


def repo_info(data: dict[str, Any], *, private: bool) -> RepoInfo:
    # GitHub gives an app's token no permissions, or false for each.
    rights = data.get("permissions") or {}
    can_push = rights.get("push", False) or not any(rights.values())
    return RepoInfo(data["full_name"], private, data["default_branch"], can_push and not data.get("archived"))


def pull_request(data: dict[str, Any]) -> PullRequest:
    state: Literal["open", "closed"] = "open" if data["state"] == "open" else "closed"
    return PullRequest(
        number=data["number"],
        url=data["html_url"],
        title=data["title"],
        body=data["body"] or "",
        state="merged" if data["merged_at"] else state,
        draft=bool(data.get("draft")),
        head=data["head"]["sha"],
        base=data["base"]["ref"],
    )


def comment(data: dict[str, Any], line: int | None = None) -> Comment:
    verdicts: dict[str, Literal["approved", "requested changes"]] = {
        "APPROVED": "approved",
        "CHANGES_REQUESTED": "requested changes",
        "REQUEST_CHANGES": "requested changes",
    }
    return Comment(
        author=(data["user"] or {}).get("login", "ghost"),
        text=data.get("body") or "",
        url=data["html_url"],
        created_at=data.get("submitted_at") or data["created_at"],
        verdict="" if data.get("dismissed") else verdicts.get(data.get("state", ""), ""),
        path=data.get("path", ""),
        line=line or None,
    )


def in_order(comments: list[Comment]) -> list[Comment]:
    """A review with no words and no verdict only holds its comments on lines."""
    said = [each for each in comments if each.text or each.verdict]
    return sorted(said, key=lambda each: each.created_at)
