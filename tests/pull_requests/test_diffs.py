"""What the requester is shown of each kind of change."""

import pytest

from agents.pull_requests.diffs import ChangedFile, read_diff, spelled_out
from agents.repos.git import Git


async def test_each_kind_of_change_is_named(github):
    lines = "".join(f"line {number}\n" for number in range(20))
    repo = github.repository({".github/workflows/ci.yml": lines, "run.sh": "ls\n", "gone.txt": "x\n"})
    before = repo.branches()["main"]
    (repo.folder / "run.sh").chmod(0o755)
    (repo.folder / "link").symlink_to("README.md")
    files = {
        ".github/workflows/ci.yml": None,
        "old ci\tü.yml": lines,
        "gone.txt": None,
        "logo.png": b"\x89\0",
    }
    after = repo.push(files | {".gitattributes": "* -diff\n", "latin.txt": b"caf\xe9\r\n"})

    diff = await read_diff(Git(repo.bare), before, after, lambda text: text)

    assert {file.path: ", ".join(file.notes) for file in diff.files} == {
        ".gitattributes": "new, +1 −0",
        "gone.txt": "deleted, +0 −1",
        "latin.txt": "new, +1 −0",
        "link": "new, a symbolic link, +1 −0",
        "logo.png": "new, binary, so not shown",
        "old ci\tü.yml": "+0 −0",
        "run.sh": "executable, +0 −0",
    }
    assert [file.old_path for file in diff.files if file.is_ci] == [".github/workflows/ci.yml"]
    assert "+caf\\xe9\\r\n" in diff.text
    assert not diff.adds_hidden


def test_ci_files_are_known_by_their_paths():
    ci = [
        ".gitea/workflows/a.yml",
        ".github/actions/x/run.sh",
        ".ci/run",
        ".gitlab-ci.yml",
        "sub/Jenkinsfile",
    ]
    ci += [".circleci/config.yml", ".github/CODEOWNERS", "azure-pipelines.yml", ".woodpecker.yaml", ".github"]
    others = ["src/ci/app.py", "circle.py", ".github/ISSUE_TEMPLATE/bug.md", "docs/workflows.md"]
    assert [path for path in ci + others if ChangedFile(path, path, ()).is_ci] == ci


@pytest.mark.parametrize("hidden", "\u202e\u200b\u200d\u3164\u00a0\u2028\x1b\U000e0041\ufe0f")
def test_what_does_not_show_is_spelled_out(hidden):
    shown = spelled_out(f"\tgröße{hidden}日本")
    assert shown.startswith("\tgröße\\") and shown.endswith("日本") and hidden not in shown
