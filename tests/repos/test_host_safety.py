"""Nothing that a repository or a command holds runs on the host, or reads the host's files."""

import shutil
from pathlib import Path

import pytest

from agents.repos.trees import build_tree
from tests.repos.upstream import Link, Upstream

SECRET = "the host's secret"
HOOKS = "pre-commit post-checkout post-index-change reference-transaction pre-push"


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "host").mkdir()
    (tmp_path / "host/secret").write_text(SECRET)
    return tmp_path / "host/secret"


@pytest.fixture
def git_calls(tmp_path, monkeypatch):
    """The folders in which the host ran git, and on which."""
    log, wrapper = tmp_path / "git.log", tmp_path / "bin/git"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\necho "$PWD $GIT_DIR $GIT_WORK_TREE $GIT_INDEX_FILE" >> {log}\nexec {shutil.which("git")} "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(wrapper.parent), prepend=":")
    return lambda: log.read_text().split()


async def test_a_planted_hook_filter_or_configuration_runs_nothing_on_the_host(
    new_worker, upstream, tmp_path, git_calls
):
    upstream.commit({"a": "1\n", ".gitattributes": "* filter=planted diff=planted\n"})
    coder, marker = await new_worker(), tmp_path / "ran"
    await coder.open()
    planted = f"echo planted ran >&2; touch {marker} 2>/dev/null; cat"
    keys = "core.fsmonitor core.sshCommand filter.planted.clean filter.planted.smudge diff.planted.textconv"
    await coder.sh(
        f"mkdir .git/hooks; for hook in {HOOKS}; do "
        f"printf '#!/bin/sh\\n{planted}' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done; "
        f"for key in {keys}; do git config $key '{planted}'; done; rm .git/info/attributes; echo 2 >> a; "
        "cp -r .git/config .git/hooks .git/HEAD .; mkdir -p refs objects sub; cp -r .git sub; cp -r .git .."
    )
    assert "planted ran" in await coder.run("cd repo; git add a"), (
        "The plant works for a git that runs there."
    )

    await coder.call("write_file", file_path="repo/b", content="b\n")
    await coder.call("grep", pattern="2")
    await coder.open()
    checkout, mirror = await coder.checkout(), coder.sandbox.repos.mirror(upstream.repository)
    async with mirror.scratch() as git:
        tree = await build_tree(git, checkout, coder.turn.files)
        commit = await git.run(
            *["-c", "user.name=A", "-c", "user.email=a@b", "commit-tree", "-m", "Fix"], tree
        )
        assert not (await mirror.push(git, commit.text, "fix")).exit_code
    assert (
        await (await new_worker()).sh("git diff --stat a | wc -l; ls .git/hooks 2>/dev/null | wc -l")
        == "2\n0"
    )

    assert not marker.exists()
    assert upstream.git("show", "fix:a") == "1\n2"
    assert not [path for path in checkout.changes if ".git" in Path(path).parts]
    assert git_calls()
    assert not [folder for folder in git_calls() if "workspace" in Path(folder).parts]


async def test_no_link_lets_the_host_read_or_write_outside(new_worker, upstream, secret):
    climbing = "../" * 30 + str(secret).lstrip("/")
    links = {
        "absolute.py": str(secret),
        "climbing.py": climbing,
        "chain.py": "climbing.py",
        "AGENTS.md": climbing,
    }
    upstream.commit(
        {name: Link(target) for name, target in links.items()}
        | {"folder": Link(str(secret.parent)), "circle": Link("circle"), ".gitignore": Link(str(secret))}
        | {"src/secret": "inside\n", "inner": Link("src"), "requirements.txt": Link(climbing)}
    )
    coder = await new_worker()
    results = [await coder.open()]
    results.append(await coder.run(f"cd repo; mv src lib; ln -s {secret.parent} src; cat *.py src/secret"))

    for path in [*links, "folder/secret", "src/secret", "inner/secret", "folder/new", "circle"]:
        path = f"repo/{path}"
        refusals = await coder.step(
            ("read_file", {"file_path": path}),
            ("write_file", {"file_path": path, "content": "changed"}),
            ("edit_file", {"file_path": path, "old_string": "host", "new_string": "changed"}),
            ("grep", {"pattern": "host", "path": path}),
            ("ls", {"path": path}),
        )
        assert all("has a link that leads" in refusal.content for refusal in refusals), path
    results.append(await coder.call("grep", pattern="secret"))
    results.append(await (await new_worker()).run("cat repo/src/secret"))

    assert SECRET not in str([results, await coder.stored(), coder.turn.ledger.entries])
    assert secret.read_text() == SECRET
    assert list(secret.parent.iterdir()) == [secret]
    assert secret.stat().st_uid == secret.parent.parent.stat().st_uid


async def test_a_link_inside_the_repository_is_followed_and_stays_a_link(new_worker, upstream):
    upstream.commit({"docs/guide.md": "Use tabs.\n", "AGENTS.md": Link("docs/guide.md"), "d": Link("docs/")})
    coder = await new_worker("none")

    assert "> Use tabs." in await coder.open()
    await coder.call("edit_file", file_path="repo/d/guide.md", old_string="tabs", new_string="spaces")
    assert list((await coder.checkout()).changes) == ["docs/guide.md"]


async def test_a_commit_with_a_git_folder_of_its_own_is_refused(new_worker, upstream):
    blob = upstream.git("hash-object", "-w", "--stdin", stdin=b"[core]\n")
    folder = upstream.git("mktree", stdin=f"100644 blob {blob}\tconfig\n".encode())
    tree = upstream.git("mktree", stdin=f"040000 tree {folder}\t.git\n".encode())
    upstream.git("update-ref", "refs/heads/main", upstream.git("commit-tree", "-m", "Odd", tree))

    assert "invalid path '.git/config'" in await (await new_worker("none")).open()


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
async def test_commands_cannot_change_the_mirror_or_read_another(new_worker, upstream, tmp_path, backend):
    other = Upstream(tmp_path / "forge", "acme/payroll")
    others_commit = other.commit({"salaries": "many\n"})
    upstream.commit({"a": "1\n"})
    coder = await new_worker(backend, others=[other.repository])
    await coder.in_thread("thread-2").call("open_repo", repo="acme/payroll")
    await coder.open()
    objects = coder.sandbox.repos.mirror(other.repository).objects

    await coder.sh('history=$(cat .git/objects/info/alternates); ls "$history" && ! touch "$history/new"')
    await coder.sh(f"! git cat-file -e {others_commit} && ! ls {objects}")
