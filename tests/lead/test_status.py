"""The status says what is being done."""

import pytest

from agents.graph.activity import activity
from agents.seam import Progress
from bot.posting.progress import TurnProgress


@pytest.mark.parametrize(
    ("tool", "arguments", "shown"),
    [
        ("web_search", {"query": "heat {pumps}"}, "searching for heat {pumps}"),
        ("read_page", {"url": "https://ada:secret@www.example.com/a?token=1"}, "reading example.com"),
        ("read_page", {"url": "example.com/a"}, "reading example.com"),
        ("read_page", {"url": "http://["}, "reading a page"),
        ("read_page", {}, "reading a page"),
        ("execute", {"command": "cd repo && CI=1 python3 -m pytest -q"}, "running the tests"),
        ("execute", {"command": "npm run test"}, "running the tests"),
        ("execute", {"command": "cat pytest.ini"}, "running cat pytest.ini"),
        ("read_file", {"file_path": "/workspace/in/a.pdf"}, "reading in/a.pdf"),
        ("install_packages", {"names": ["rich", "attrs"]}, "installing rich, attrs"),
        ("open_repo", {"repo": "acme/shop"}, "opening acme/shop"),
        ("open_pull_request", {"title": "Fix"}, "preparing a pull request"),
    ],
)
def test_a_call_in_words(tool, arguments, shown):
    assert activity({"name": tool, "args": arguments}, "built-in") == shown


def test_a_users_tool_with_a_built_in_name_does_not_borrow_its_words():
    assert activity({"name": "open_repo", "args": {"repo": "x"}}, "custom") == "using open_repo"


def test_the_status_shows_work_and_no_soul():
    progress = TurnProgress(str)
    progress.report(Progress("lead", "orchestrator", ""))
    assert progress.markdown() == "⏳ Working on it"

    progress.report(Progress("1", "researcher", "searching for `x` https://example.com"))
    assert progress.markdown() == "⏳ `Searching for 'x' https://example.com`"

    progress.report(Progress("1", "", "done: Norway", done=True))
    assert progress.markdown() == "✓ `done: Norway`  \n⏳ Working on it"
