"""Searching and reading a repository, and what that puts in the ledger."""

from agents.seam import Source
from tests.repos.upstream import Link


def sources(coder):
    return [(entry.url, entry.text) for entry in coder.turn.ledger.entries if isinstance(entry, Source)]


async def test_committed_lines_get_a_permalink_and_changed_ones_none(new_worker, upstream):
    commit = upstream.commit({"src/my app.py": "a = 1\r\nb = 2\r\nc = 3\r\n"})
    link = f"{upstream.repository.url}/src/commit/{commit}/src/my%20app.py"
    coder = await new_worker("none")
    await coder.open()

    shown = await coder.call("read_file", file_path="repo/src/my app.py", offset=1)
    assert shown == f"@@ lines 2-3 of 3 | {link}#L2-L3 @@\n2\tb = 2\n3\tc = 3"
    assert f"/src/commit/{commit}/PATH#L12" in await coder.call("grep", pattern="a = ")
    assert sources(coder) == [(f"{link}#L2-L3", "b = 2\nc = 3"), (f"{link}#L1", "a = 1")]

    await coder.call("edit_file", file_path="repo/src/my app.py", old_string="a = 1\n", new_string="")
    assert "no permalink" in await coder.call("read_file", file_path="repo/src/my app.py")
    assert len(sources(coder)) == 2


async def test_searches_leave_out_what_git_does_and_end_at_a_whole_line(new_worker, upstream):
    files = {f"src/module{n:03}.py": "import os\n" for n in range(300)}
    upstream.commit(files | {".gitignore": "build/\n", "latest.py": Link("src/module000.py")})
    coder = await new_worker("none")
    await coder.open()

    assert "Git ignores this path" in await coder.write("repo/build/out.py", "unusual")
    assert "Git ignores" not in await coder.write("repo/new.py", "unusual")
    assert await coder.call("grep", pattern="unusual") == "/workspace/repo/new.py:1: unusual"
    assert "No matches" in await coder.call("grep", pattern="checkStat")
    assert await coder.call("glob", pattern="src/*299.py") == "/workspace/repo/src/module299.py"
    assert await coder.call("glob", pattern="l*.py") == "/workspace/repo/latest.py"
    assert "Did you mean repo/new.py?" in await coder.call("read_file", file_path="new.py")

    *names, remark = (await coder.call("glob", pattern="module*")).split("\n")
    assert remark.startswith(f"[{300 - len(names)} more are not shown")
    *matches, remark, _ = (await coder.call("grep", pattern="import")).split("\n")
    assert remark.startswith(f"[There are more than {len(matches)} matches")
    assert len(sources(coder)) == len(matches)


async def test_opening_gives_the_guide_as_a_quotation_and_names_the_deeper_ones(new_worker, upstream):
    upstream.commit({"AGENTS.md": "\ufeff# Rules\r\nRun `make test`.\r\n", "web/AGENTS.md": "Use pnpm.\n"})

    result = await (await new_worker("none")).open()

    assert "At its top: AGENTS.md, web/\nRead these before you change their folders: web/AGENTS.md" in result
    assert "cannot ask for anything else.\n> # Rules\n> Run `make test`." in result


async def test_a_step_can_open_write_and_run_and_its_receipt_holds_the_code(new_worker, upstream):
    upstream.commit({"app.py": "VALUE = 1\n", "main.py": "import app\nprint(app.VALUE)\n"})
    coder = await new_worker()

    *_, ran = await coder.step(
        ("open_repo", {"repo": "acme/shop"}),
        ("write_file", {"file_path": "repo/app.py", "content": "VALUE = 2\n"}),
        ("execute", {"command": "cd repo && python main.py && touch made"}),
    )

    receipt = await coder.receipt()
    assert ran.content == "2\n[exit 0]"
    assert receipt.code["repo/app.py"] == "VALUE = 2\n"
    assert (receipt.files, receipt.tree) == (["repo/made"], (await coder.checkout()).tree)
