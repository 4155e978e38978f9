"""What the coder does in a repository is stored exactly, and comes back on any worker."""

import os
import random
import shlex

import pytest

from agents.repos.trees import build_tree, move_base
from agents.sandbox.usage import GradualMeasure, Usage
from tests.repos.upstream import Link, Program, Submodule, Upstream

LATIN_1 = os.fsdecode(b"caf\xe9.txt")
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n"
AWKWARD = {
    ".gitattributes": "* text=auto\n*.bat eol=crlf\n*.psd filter=lfs\ntests export-ignore\nv.c ident export-subst\n",
    ".gitignore": "*.log\nbuild/\n!keep.log\n",
    "app.py": "def total(prices):\n    return sum(prices)\n",
    "tests/test_app.py": "import app\n",
    "run.bat": "echo\n",
    "windows.txt": b"one\r\ntwo\r\n",
    "art.psd": LFS_POINTER,
    "v.c": "$Id$ $Format:%H$\n",
    "logo.png": bytes(range(256)),
    "tracked.log": "tracked though ignored\n",
    "run.sh": Program("#!/bin/sh\n"),
    "latest": Link("app.py"),
    "dangling": Link("/nowhere"),
    "vendor/lib": Submodule("1" * 40),
    "folder/inner.txt": "inner\n",
    "plain": "plain\n",
    "tab\tand\nnewline": "odd\n",
    LATIN_1: "not UTF-8\n",
    "日本語 -x.txt": "",
}
FINGERPRINT = (
    "find . -name .git -prune -o -type l -printf '%p %l\\n' "
    "-o -type f -printf '%m ' -exec sha1sum {} \\; | sort"
)


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
async def test_git_works_and_every_file_has_its_committed_bytes(new_worker, upstream, backend):
    first = upstream.commit(AWKWARD, "Start the shop")
    upstream.git("tag", "v1", first)
    upstream.commit({"app.py": "def total(prices):\n    return sum(prices) + 1\n"}, "Add a fee")
    coder = await new_worker(backend)
    await coder.open()

    assert await coder.sh("git status --short") == ""
    assert await coder.sh("git log --format=%s origin/main") == "Add a fee\nStart the shop"
    assert await coder.sh("git diff --name-only v1; git blame -s app.py | grep -c '^^'") == "app.py\n1"
    shown = await coder.sh("cat run.bat windows.txt v.c art.psd tests/*")
    assert shown == f"echo\none\r\ntwo\r\n$Id$ $Format:%H$\n{LFS_POINTER}import app"
    assert (await coder.receipt()).tree == upstream.tree()
    assert list(await coder.stored()) == ["/repos/checkout.json"]

    await coder.call("edit_file", file_path="repo/app.py", old_string="+ 1", new_string="+ 2")
    assert "+    return sum(prices) + 2" in await coder.sh("git diff")


async def test_every_kind_of_change_gives_the_tree_that_git_would_and_reaches_a_cold_worker(
    new_worker, upstream
):
    upstream.commit(AWKWARD)
    coder = await new_worker()
    await coder.open()
    await coder.sh(
        "mv app.py shop.py && ln -sfn shop.py latest && chmod -x run.sh && chmod +x run.bat && rm tab* "
        "&& printf '\\0\\377' >> logo.png && printf 'three\\r\\n' >> windows.txt && echo x >> caf* "
        "&& rm -r folder plain && echo file > folder && mkdir plain && echo x > plain/x && echo x >> tracked.log "
        "&& touch ':(odd)' keep.log && mkdir -p build __pycache__ && touch build/a new.log __pycache__/a.pyc "
        "&& touch vendor/lib/inside && mkfifo pipe && git init -q nested"
    )
    before = await coder.sh(f"rm -r nested vendor/lib/* build new.log __pycache__; {FINGERPRINT}")
    ran_on = [run.tree for run in await coder.turn.ledger.runs()]

    expected = upstream.commit(
        {
            **dict.fromkeys(["app.py", "tab\tand\nnewline", "folder/inner.txt", "plain"]),
            "shop.py": AWKWARD["app.py"],
            "latest": Link("shop.py"),
            "run.sh": "#!/bin/sh\n",
            "run.bat": Program("echo\n"),
            "logo.png": bytes(range(256)) + b"\0\xff",
            "windows.txt": b"one\r\ntwo\r\nthree\r\n",
            LATIN_1: "not UTF-8\nx\n",
            "folder": "file\n",
            "plain/x": "x\n",
            "tracked.log": "tracked though ignored\nx\n",
            ":(odd)": "",
            "keep.log": "",
        }
    )
    assert ran_on == [upstream.tree(expected)] * 2
    async with coder.sandbox.repos.mirror(upstream.repository).scratch() as git:
        assert await build_tree(git, await coder.checkout(), coder.turn.files) == upstream.tree(expected)
        await git.run("fsck", "--connectivity-only", upstream.tree(expected))

    other = await new_worker()
    assert await other.sh(FINGERPRINT) == before
    assert (await other.receipt()).tree == upstream.tree(expected)


async def test_after_random_changes_the_stored_tree_is_the_one_that_git_finds(new_worker, upstream):
    upstream.commit({"a/a": "1", "a/b/a": "2", "b": "3", ".gitignore": "c\n"})
    coder, chance = await new_worker(), random.Random(7)
    await coder.open()
    steps = [
        "echo {n} > {p}",
        "mkdir -p {p}",
        "rm -rf {p}",
        "mv {p} {q}",
        "ln -sT gone{n} {p}",
        "chmod u+x {p}",
    ]
    steps += ["echo {q} >> .gitignore", "echo '!c' > {p}/.gitignore", "cp -a {p} {q}"]

    def path():
        return shlex.quote("/".join(chance.choices("abc", k=chance.randint(1, 2))))

    for _ in range(6):
        script = [chance.choice(steps).format(n=chance.randrange(10), p=path(), q=path()) for _ in range(12)]
        by_git = "export GIT_INDEX_FILE=/tmp/index; git read-tree HEAD; git add -A; git write-tree"
        found = await coder.sh(f"({'; '.join(script)}; {by_git}) 2>/dev/null")
        assert found == (await coder.checkout()).tree


async def test_commits_stashes_and_branches_of_the_coder_reach_a_cold_worker(new_worker, upstream):
    upstream.commit({"a": "a\n", "b": "b\n"}, "Start")
    coder = await new_worker()
    await coder.open()
    await coder.sh(
        "git checkout -qb fix && echo 1 >> a && git commit -qam Mine && echo 2 >> b && git stash -q"
    )
    assert list((await coder.checkout()).changes) == ["a"]

    other = await new_worker()
    assert await other.sh("git status -sb; git log --format=%s") == "## fix\nMine\nStart"
    assert await other.sh("git stash pop -q && cat a b") == "a\n1\nb\n2"
    assert await coder.sh("rm -rf .git; cat b") == "b\n2"
    assert await coder.sh("git status -s") == " M b"


async def test_a_force_push_loses_no_change(new_worker, upstream):
    old = upstream.commit({"a": "a\n", "b": "b\n", "c": "c\n"})
    coder = await new_worker()
    await coder.open()
    await coder.sh("echo mine >> a; echo mine >> b")
    new = upstream.commit({"a": "a\n", "b": "theirs\n", "c": "theirs\n"}, orphan=True)

    assert await (await new_worker()).sh("git rev-parse HEAD; cat c") == f"{old}\nc"

    upstream.git("gc", "--prune=now")
    result = await (await new_worker()).sh("git rev-parse HEAD; cat a b c")
    notice, output = result.split("\n", 1)
    assert "history was rewritten" in notice
    assert "yours replace theirs: 'b'." in notice
    assert output == f"{new}\na\nmine\nb\nmine\ntheirs"


async def test_opening_again_follows_the_branch_until_there_is_work(new_worker, upstream, tmp_path):
    docs = Upstream(tmp_path / "forge", "acme/docs")
    docs.commit({"guide.md": "# Guide\n"})
    upstream.commit({"a": "1\n"})
    upstream.commit({"a": "release\n"}, branch="release/1")
    coder = await new_worker("none", others=[docs.repository])

    assert "acme/shop, acme/docs" in await coder.open("")
    assert "has no branch 'nope'" in await coder.open(branch="nope")
    assert "branch release/1" in await coder.open("Acme/Shop.git", branch="release/1")
    await coder.open(branch="main")
    second = upstream.commit({"a": "2\n"})
    assert second[:12] in await coder.open("shop")

    await coder.write("repo/b", "mine\n")
    upstream.commit({"a": "3\n"})
    assert "Start a new thread" in await coder.open(branch="release/1")
    assert "guide.md" in await coder.open("acme/docs")
    assert "was not found" in await coder.call("read_file", file_path="repo/b")
    assert second[:12] in await coder.open()
    assert "mine" in await coder.call("read_file", file_path="repo/b")


async def test_the_workspace_follows_a_base_that_was_moved(new_worker, upstream):
    upstream.commit({"a": "1\n", "b": "1\n"})
    coder = await new_worker()
    await coder.open()
    await coder.sh("echo 2 > a && git commit -qam Mine")
    pushed = upstream.commit({"a": "2\n"}, "Pushed")
    merged = upstream.tree(upstream.commit({"b": "<<<<<<<\n"}))
    mirror = coder.sandbox.repos.mirror(upstream.repository)
    await mirror.fetch("refs/heads/main")

    async with mirror.scratch() as git:
        await move_base(git, await coder.checkout(), coder.turn.files, pushed, merged)

    assert await coder.sh("git log -1 --format=%s; git status -s; cat b") == "Pushed\n M b\n<<<<<<<"
    assert (await coder.receipt()).tree == merged


async def test_a_command_that_is_stopped_or_not_saved_changes_nothing(new_worker, upstream, monkeypatch):
    upstream.commit({"a": "1\n", "large": bytes(3_000_000)})
    coder = await new_worker(disk_mb=2)
    await coder.open()
    await coder.sh("echo 2 > a")

    filled = await coder.run("cd repo; echo 3 > a; for n in 1 2 3; do head -c 1000000 large > $n; done")
    assert "more than 2 MB of disk. Its changes to files were undone" in filled
    assert "were undone" in await coder.run("rm -rf repo; ln -s / repo")

    with monkeypatch.context() as patch:
        patch.setattr(coder.turn.files, "save", None)
        with pytest.raises(TypeError):
            await coder.run("echo 4 > repo/a")
    assert await coder.sh("cat a; ls") == "2\na\nlarge"


async def test_what_a_command_locks_is_still_stored(new_worker, upstream):
    upstream.commit({"src/a": "1\n"})
    coder = await new_worker()
    await coder.open()

    await coder.sh("echo 2 > src/a && chmod 000 src/a src .")
    assert (await coder.checkout()).tree == upstream.tree(upstream.commit({"src/a": "2\n"}))


def test_a_large_folder_is_measured_in_steps(tmp_path, monkeypatch):
    monkeypatch.setattr("agents.sandbox.usage.FILES_A_STEP", 2)
    for name in "abc":
        (tmp_path / name).write_text("12345")
    measure = GradualMeasure(tmp_path, Usage(1, 100))

    assert [measure.advance() for _ in range(3)] == [Usage(2, 100), Usage(3, 15), Usage(3, 15)]


async def test_a_folder_of_the_same_name_is_not_replaced(new_worker, upstream):
    upstream.commit({"a": "1\n"})
    coder = await new_worker("none")
    await coder.write("repo/notes.txt", "mine")

    assert "Rename it" in await coder.open()
    assert await coder.stored() == {"repo/notes.txt": b"mine"}


async def test_an_empty_a_missing_and_a_huge_repository_are_refused(new_worker, upstream, monkeypatch):
    coder = await new_worker("none")
    assert "acme/shop is empty" in await coder.open()

    upstream.commit({"a": bytes(2_000_000)})
    monkeypatch.setattr("agents.repos.trees.MAX_TREE_MB", 1)
    assert "its files have over 1 MB" in await coder.open()

    # Ten trees describe ten thousand million files.
    mode, child = "100644 blob", upstream.git("rev-parse", "main:a")
    monkeypatch.setattr("agents.repos.trees.MAX_FILES", 100)
    for _ in range(10):
        listing = "".join(f"{mode} {child}\t{name}\n" for name in range(10))
        mode, child = "040000 tree", upstream.git("mktree", stdin=listing.encode())
    upstream.git("update-ref", "refs/heads/main", upstream.git("commit-tree", "-m", "Many", child))
    assert "more than 100 files" in await coder.open()

    upstream.folder.rename(upstream.folder.with_name("gone"))
    assert "Error:" in await coder.open()
    assert await coder.stored() == {}
