"""The file tools, and the local folder's following of the stored copy."""

import asyncio
import hashlib
import posixpath
from glob import glob

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.tools import ToolException

from agents.sandbox import forget_workspace, pool, workspace
from agents.sandbox.file_tools import relative_path
from agents.sandbox.workspace import Workspace
from agents.standalone import MemoryFiles

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


@pytest.fixture
async def writer(new_coder):
    return await new_coder("none")


async def test_the_file_tools_work_with_no_sandbox_and_leave_no_receipt(writer):
    assert await writer.write("src/a..b.py", "x = 1\n") == "Updated file /workspace/src/a..b.py"
    await writer.call("edit_file", file_path="/workspace/src/a..b.py", old_string="1", new_string="2")
    assert "x = 2" in await writer.call("read_file", file_path="./src/a..b.py")
    assert "/workspace/src/" in await writer.call("ls")
    assert "/workspace/src/a..b.py" in await writer.call("glob", pattern="/workspace/**/*.py")
    assert "x = 2" in await writer.call("grep", pattern="x =")
    assert "THREADCREW_SANDBOX=none" in await writer.run("true")
    assert await writer.stored() == {"src/a..b.py": b"x = 2\n"}
    assert await writer.turn.ledger.runs() == []


async def test_paths_outside_the_workspace_are_refused(writer, tmp_path):
    for path in (str(tmp_path / "a"), "../a", "/workspace/../a", "..\\a", "/workspace2/a"):
        assert "only /workspace" in await writer.write(path, "x")
    for path in ("a\0", "a\nb", "x" * 300):
        assert "plain name" in await writer.write(path, "x")
    assert (await writer.call("glob", pattern="../*")).startswith("Error")
    assert await writer.stored() == {}


@seeded
@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "workspace", "a", "~", "\0"])).map("".join))
def test_no_spelling_of_a_path_leaves_the_workspace(path):
    try:
        relative = relative_path(path)
    except ToolException:
        return
    assert posixpath.normpath(posixpath.join("/root", relative, "x")).startswith("/root/")


async def test_binary_and_long_files_stay_short(writer):
    files = {"a.png": b"\x89PNG" * 999, "a.bin": bytes(999), "long.txt": (b"y" * 999 + b"\n") * 150}
    await writer.turn.files.save(files)
    for path in ("a.png", "a.bin"):
        assert "is not text" in await writer.call("read_file", file_path=path)
    assert len(await writer.call("read_file", file_path="long.txt")) <= 12_000
    assert len(await writer.call("grep", pattern="y")) < 6100


async def test_a_follow_up_on_an_empty_disk_finds_its_files(any_coder, new_coder, tmp_path):
    await any_coder.run("mkdir bin; echo 'echo hi' > bin/hi; chmod +x bin/hi")
    elsewhere = await new_coder(turn=any_coder.turn, home=tmp_path / "elsewhere")
    assert await elsewhere.run("bin/hi; rm -r bin; echo file > bin") == "hi\n[exit 0]"
    assert await any_coder.run("cat bin") == "file\n[exit 0]"


async def test_an_attachment_appears_and_can_be_changed(any_coder):
    await any_coder.run("true")
    await any_coder.turn.files.save({"in/a.csv": b"1\n", "../escape": b"x"})
    await any_coder.run("echo 2 >> in/a.csv; touch in/b; chmod 0 in/b")
    assert await any_coder.stored() == {"in/a.csv": b"1\n2\n", "in/b": b"", "../escape": b"x"}


async def test_a_workspace_that_attachments_overfilled_can_be_emptied(new_coder, backend):
    coder = await new_coder(backend, disk_mb=1)
    await coder.turn.files.save({"in/big": bytes(3 << 20)})
    assert await coder.run("sleep 0.3; rm in/big") == "[exit 0]"


async def test_calls_of_one_step_run_in_order_even_after_one_that_is_refused(any_coder):
    appends = [("execute", {"command": f"echo {n} >> log"}) for n in range(5)]
    results = await any_coder.step(
        ("write_file", {"wrong": 1}), *appends, ("read_file", {"file_path": "log"})
    )
    assert results[0].status == "error" and "4" in results[-1].content
    assert await any_coder.stored() == {"log": b"0\n1\n2\n3\n4\n"}


async def test_only_what_changed_is_read_hashed_and_saved(writer, monkeypatch):
    monkeypatch.setattr(workspace, "CLOCK_TICK_NS", 0)
    files = writer.turn.files
    await files.save({f"in/{n}": b"x" for n in range(50)})
    await writer.call("ls")
    seen = []
    for owner, name in ((files, "stream"), (files, "save"), (hashlib, "file_digest")):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *a, name=name, real=real: seen.append((name, a[0])) or real(*a)
        )
    await writer.write("new", "y")
    assert [name for name, _ in seen] == ["file_digest", "save"] and list(seen[1][1]) == ["new"]


@seeded
@given(st.lists(st.dictionaries(st.sampled_from(["a", "a/b", "a/b/c", "é f", "out"]), st.binary(max_size=1))))
def test_the_folder_follows_any_series_of_stored_copies(tmp_path_factory, copies):
    local = Workspace(tmp_path_factory.mktemp("thread"), 1)

    async def follow(copy):
        copy = {path: data for path, data in copy.items() if not any(o.startswith(f"{path}/") for o in copy)}
        files = MemoryFiles()
        await files.save(copy)
        await local.pull(files)
        found = {str(p.relative_to(local.root)): p.read_bytes() for p in local.root.rglob("*") if p.is_file()}
        assert found == copy

    for copy in copies[:5]:
        asyncio.run(follow(copy))


async def test_forgetting_removes_the_folders_of_every_process(writer, new_coder, home):
    second = await new_coder("none", turn=writer.turn)
    await writer.write("mine", "x")
    await second.call("ls")
    await writer.in_thread("other").write("theirs", "x")
    assert len(list(home.rglob("mine"))) == 2
    await writer.sandbox.forget("thread-1")
    assert not list(home.rglob("mine")) and list(home.rglob("theirs"))
    forget_workspace(home, "other")
    assert not list(home.rglob("theirs"))


async def test_idle_and_abandoned_folders_go_and_a_living_workers_stay(writer, new_coder, home, monkeypatch):
    def found(name):
        """Path.glob would fail on a folder that is removed while it looks."""
        return glob(f"{home}/sandbox/workers/*/*/workspace/{name}")  # noqa: PTH207

    await writer.write("living", "x")
    (home / "sandbox/workers/dead/thread").mkdir(parents=True)
    monkeypatch.setattr("agents.sandbox.sandbox.CLEANUP_SECONDS", 0.01)
    second = await new_coder("none")
    await second.write("idle", "kept")
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0)
    async with asyncio.timeout(30):
        while found("idle") or (home / "sandbox/workers/dead").exists():
            await asyncio.sleep(0.05)
    assert found("living")
    assert "kept" in await second.call("read_file", file_path="idle")
