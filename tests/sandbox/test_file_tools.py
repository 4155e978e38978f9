"""What each file tool does to a folder, and what it tells the model."""

import pytest
from langchain_core.tools import ToolException

from agents.sandbox import file_tools
from agents.sandbox.file_tools import EditFile, Glob, Grep, Ls, ReadFile, WriteFile
from agents.sandbox.workspace import Workspace

FILES = {
    "a.py": b"x = 1\ny = 1\n\nz\n",
    "src/b.py": b"X = 2\nx = 2",
    "src/.hidden.py": b"",
    "src/deep/c1.txt": "a.*b é 世界\n".encode(),
    "src2/my file [1].txt": b"\xef\xbb\xbfone\r\ntwo\r\n",
    "binary": b"x = \0",
    "latin": b"caf\xe9",
    "a" * 200: b"",
}
WINDOWS = "src2/my file [1].txt"


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path, 10)
    for path, content in FILES.items():
        (workspace.root / path).parent.mkdir(parents=True, exist_ok=True)
        (workspace.root / path).write_bytes(content)
    workspace.scan()
    return workspace


def lines(tool, workspace):
    return tool.run(workspace).replace("/workspace/", "").split("\n")


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        (Ls(path="/workspace/src/"), ["src/.hidden.py", "src/b.py", "src/deep/"]),
        (Ls(path="out"), ["No files found."]),
        (ReadFile(file_path="a.py"), ["@@ lines 1-4 of 4 @@", "x = 1", "y = 1", "", "z"]),
        (ReadFile(file_path="a.py", offset=1, limit=1), ["@@ lines 2-2 of 4 | next offset 2 @@", "y = 1"]),
        (ReadFile(file_path="src//b.py", offset=1, limit=10**30), ["@@ lines 2-2 of 2 @@", "x = 2"]),
        (ReadFile(file_path=WINDOWS, offset=-5), ["@@ lines 1-2 of 2 @@", "one", "two"]),
        (ReadFile(file_path="src/.hidden.py"), ["The file is empty."]),
        (Glob(pattern="*.py"), ["a.py", "src/.hidden.py", "src/b.py"]),
        (Glob(pattern="./*.py"), ["a.py"]),
        (Glob(pattern="*.txt", path="src"), ["src/deep/c1.txt"]),
        (Glob(pattern="/workspace/src/**/?[0-9].*", path="src2"), ["src/deep/c1.txt"]),
        (Glob(pattern="src/**"), ["src/.hidden.py", "src/b.py", "src/deep/c1.txt"]),
        (Glob(pattern="{a,c1}.{py,txt}"), ["a.py", "src/deep/c1.txt"]),
        (Glob(pattern="*a" * 30 + "*b"), ["No files found."]),
        (Grep(pattern="x ="), ["a.py:1: x = 1", "src/b.py:2: x = 2"]),
        (Grep(pattern="= 1", path="a.py"), ["a.py:1: x = 1", "a.py:2: y = 1"]),
        (Grep(pattern="x =", glob="src/**/*.py"), ["src/b.py:2: x = 2"]),
        (Grep(pattern=".*b é 世"), ["src/deep/c1.txt:1: a.*b é 世界"]),
        (
            Grep(pattern="x|y"),
            ["No matches found. The pattern is literal text, and not a regular expression."],
        ),
    ],
    ids=repr,
)
def test_a_tool_shows(workspace, tool, expected):
    assert lines(tool, workspace) == expected


@pytest.mark.parametrize(
    ("tool", "content"),
    [
        (WriteFile(file_path="new/deep/é b", content="'$x'\r\n\ud800"), b"'$x'\r\n?"),
        (WriteFile(file_path="a.py", content=""), b""),
        (EditFile(file_path="a.py", old_string="1\n\nz", new_string="\\1"), b"x = 1\ny = \\1\n"),
        (
            EditFile(file_path="a.py", old_string="1", new_string="2", replace_all=True),
            b"x = 2\ny = 2\n\nz\n",
        ),
        (EditFile(file_path=WINDOWS, old_string="one\ntwo", new_string="1\n2"), b"\xef\xbb\xbf1\r\n2\r\n"),
    ],
    ids=ascii,
)
def test_a_tool_writes(workspace, tool, content):
    tool.run(workspace)
    assert (workspace.root / tool.file_path).read_bytes() == content


@pytest.mark.parametrize(
    ("tool", "reason"),
    [
        (Ls(path="none"), "not found"),
        (Ls(path="a.py"), "is a file"),
        (ReadFile(file_path="a.py/b"), "not found"),
        (ReadFile(file_path="src"), "is a folder"),
        (ReadFile(file_path="binary"), "not text"),
        (ReadFile(file_path="latin"), "not text in UTF-8"),
        (ReadFile(file_path="a.py", offset=4), "has 4 lines"),
        (ReadFile(file_path="a.py", limit=0), "above 0"),
        (WriteFile(file_path=".", content=""), "is a folder"),
        (WriteFile(file_path="a.py/b/c", content=""), "is a file"),
        (EditFile(file_path="none", old_string="a", new_string=""), "not found"),
        (EditFile(file_path="a.py", old_string="", new_string="a"), "is empty"),
        (EditFile(file_path="a.py", old_string="3", new_string=""), "not found in the file"),
        (EditFile(file_path="a.py", old_string="1", new_string=""), "occurs 2 times"),
        (Glob(pattern="{a,../*}"), "cannot lead out"),
        (Glob(pattern="{a,b}" * 40), "too many"),
        (Grep(pattern="a", path="none"), "not found"),
    ],
    ids=repr,
)
def test_a_tool_refuses_and_changes_nothing(workspace, tool, reason):
    before = workspace.versions
    with pytest.raises(ToolException, match=reason):
        tool.run(workspace)
    workspace.scan()
    assert workspace.versions == before


def test_a_long_file_is_read_whole_by_following_the_offsets(workspace):
    written = [f"{number} " + "é" * (number % 400) for number in range(1000)]
    WriteFile(file_path="long", content="\n".join(written)).run(workspace)
    read = []
    while len(read) < len(written):
        header, *page = lines(ReadFile(file_path="long", offset=len(read)), workspace)
        read += page
        assert (f"next offset {len(read)} " in header) == (len(read) < len(written))
    assert read == written


def test_what_is_left_out_for_its_size_is_named(workspace, monkeypatch):
    WriteFile(file_path="long", content="y" * 20_000 + "\ny" * 300).run(workspace)
    workspace.scan()
    assert "8500 more characters" in ReadFile(file_path="long").run(workspace)
    assert "more than 200 matches" in Grep(pattern="y").run(workspace)

    monkeypatch.setattr(file_tools, "MAX_READ_MB", 0.01)
    assert "long is over 0.01 MB and was not searched" in Grep(pattern="y").run(workspace)
    with pytest.raises(ToolException, match="Inspect it with a program"):
        ReadFile(file_path="long").run(workspace)
