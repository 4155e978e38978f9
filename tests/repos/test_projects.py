"""What real projects expect of the place that their tests run in."""

import json

import pytest

from agents.packages.local_modules import link_modules
from agents.repos.checkout import current_trees
from tests.packages.conftest import index  # noqa: F401

PYPROJECT = """
[project]
name = "shop"
[tool.hatch]
build.hooks.vcs.version-file = "src/shop/_version.py"
"""


async def test_a_src_layout_with_a_built_version_file_is_tested_and_the_receipt_holds_the_fix(
    new_worker, upstream
):
    upstream.commit(
        {
            "pyproject.toml": PYPROJECT,
            "src/shop/__init__.py": "from ._version import __version__\nPRICE = 1\n",
            "tests/test_shop.py": "import shop\ndef test_price(cache): assert shop.PRICE == 2\n",
        }
    )
    coder = await new_worker()
    await coder.open()
    await coder.call("edit_file", file_path="repo/src/shop/__init__.py", old_string="1", new_string="2")

    assert "\n1 passed in " in await coder.sh("pytest -q --last-failed --color=yes")

    [run] = await coder.turn.ledger.runs()
    assert "PRICE = 2" in run.code["repo/src/shop/__init__.py"]
    assert list((await coder.checkout()).changes) == ["src/shop/__init__.py"]
    assert await current_trees(coder.turn.files) == {run.tree}
    assert "use install_packages" in await coder.run("cd repo && true || pip install -e .")


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
async def test_scripts_find_node_modules_in_the_repository(new_worker, upstream, index, backend):  # noqa: F811
    index.add_npm("abacus", "1.0.0", {"cli.js": "#!/bin/sh\necho 91"}, bin="cli.js")
    wanted = {"dependencies": {"abacus": "1.0.0"}}
    lock = {"packages": {"": wanted, "node_modules/abacus": {"version": "1.0.0"}}}
    upstream.commit({"package.json": json.dumps(wanted), "package-lock.json": json.dumps(lock)})
    coder = await new_worker(backend)
    await coder.open()
    script = "./node_modules/.bin/abacus && mkdir node_modules/.cache && git status --short"

    assert await coder.sh(f"{script} && rm -r node_modules") == "91"
    assert await coder.sh(script) == "91"
    assert not (await coder.checkout()).changes


def test_no_link_is_written_through_a_link_that_a_command_left(tmp_path):
    for folder in "repo", "outside", "installed/abacus":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "repo/node_modules").symlink_to(tmp_path / "outside")
    link_modules(tmp_path / "repo", tmp_path / "installed", "/node_modules")
    assert not list((tmp_path / "outside").iterdir())


async def test_a_rewritten_file_keeps_its_line_endings_and_a_stray_one_is_pointed_out(new_worker, upstream):
    upstream.commit({"Shop.cs": b"\xef\xbb\xbfone\r\ntwo\r\n"})
    coder = await new_worker("none")
    await coder.open()

    await coder.write("repo/Shop.cs", "one\ntwo\n")
    stray = await coder.call("write_file", file_path="Shop.cs", content="three\n")

    assert not (await coder.checkout()).changes
    assert "outside the repository" in stray
