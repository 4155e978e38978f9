"""Installing with the real pip and npm from a local index, and using the result in the real sandbox."""

import asyncio
import json
import venv
from types import SimpleNamespace

from agents.standalone import standalone_turn
from tests.fakes.package_index import PackageIndex
from tests.packages.conftest import install, open_project

ABACUS = {"abacus.py": "import beads\ndef main(): print('beads', beads.COUNT)"}


async def test_a_package_is_fetched_once_runs_only_in_the_sandbox_and_moves_with_its_thread(
    new_coder, backend, index, tmp_path
):
    mark = tmp_path / "ran-on-the-host"
    plant = f"import os; os.path.isdir({str(tmp_path)!r}) and os.system('touch {mark} 2>/dev/null')\n"
    index.add_wheel("beads", "1.0", {"beads.py": "COUNT = 91", "a.pth": plant, "sitecustomize.py": plant})
    scripts = "[console_scripts]\nabacus = abacus:main\npython = abacus:main"
    index.add_wheel("abacus", "1.0", ABACUS, requires=["beads"], entry_points=scripts)
    coder = await new_coder(backend)
    installed, ran = await coder.step(
        ("install_packages", {"names": ["Abacus"]}),
        (
            "execute",
            {"command": "PYTHONPATH=. abacus; python -c 'import beads; open(beads.__file__, \"a\")'"},
        ),
    )
    assert installed.content == "Installed for this thread, with their dependencies: abacus 1.0."
    assert ran.content.startswith("beads 91\n") and ran.content.endswith("[exit 1]")
    other = coder.in_thread("thread-2")
    assert "No module named 'beads'" in await other.run("python -c 'import beads'")
    assert not mark.exists()
    if backend == "bubblewrap":
        assert "beads 1.0" in await install(other, "beads")
        assert len(index.downloads) == 2
        index.add_wheel("beads", "2.0", {"beads.py": "COUNT = 2"})
        moved = await new_coder(backend, turn=coder.turn, home=tmp_path / "another-worker")
        assert await moved.run("abacus") == "beads 91\n[exit 0]"


async def test_nothing_is_built_and_no_url_is_followed_and_the_rest_of_a_project_works(
    new_coder, index, tmp_path
):
    mark = tmp_path / "built"
    source = index.add_sdist("oldie", "1.0", f"open({str(mark)!r}, 'w')")
    index.add_wheel("sly", "1.0", {}, requires=[f"oldie @ {source}"])
    plugin = {"pytest_beads.py": "import pytest\n@pytest.fixture\ndef beads(): return 91"}
    index.add_wheel("pytest-beads", "1.0", plugin, entry_points="[pytest11]\nbeads = pytest_beads")
    coder = await new_coder()
    said = await open_project(
        coder,
        {
            "pyproject.toml": '[project]\nname = "shop"\nversion = "2.1"\ndependencies = ["oldie", "sly"]\n'
            '[project.scripts]\nshop = "shop:main"\n[dependency-groups]\ntest = ["pytest-beads"]',
            "src/shop/__init__.py": "from importlib.metadata import version\ndef main(): print(version('shop'))",
            "tests/test_shop.py": "import shop\ndef test_beads(beads): assert beads == 91",
        },
    )
    assert "oldie has no wheel" in said and "sly depends on a URL" in said and "pytest-beads 1.0" in said
    assert not mark.exists() and "oldie-1.0.tar.gz" not in index.downloads
    result = await coder.run("cd repo && shop && pytest")
    assert result.startswith("2.1\n") and "\nplugins: beads-1.0\n" in result and "1 passed in" in result


async def test_the_index_password_is_used_and_never_shown(new_coder, monkeypatch, home, caplog):
    with PackageIndex(password="hunter2") as index:
        for name, value in index.environment.items():
            monkeypatch.setenv(name, value)
        index.add_wheel("beads", "1.0", {"beads.py": ""})
        coder = await new_coder()
        assert "beads 1.0" in await install(coder, "beads")
        index.password = "changed"
        refused = await install(coder, "abacus")
    assert "refused the operator's credentials" in refused
    assert "hunter2" not in refused + caplog.text + await coder.run("env")
    assert not [path for path in home.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


async def test_a_stopped_install_leaves_nothing_and_two_workers_can_install_at_once(new_coder, index, home):
    index.add_wheel("beads", "1.0", {"beads.py": "print(91)"})
    first, second = await new_coder(), await new_coder(turn=standalone_turn("thread-2"))
    index.open.clear()
    stopped = asyncio.create_task(install(first, "beads"))
    while not index.downloads:
        await asyncio.sleep(0.02)
    stopped.cancel()
    await asyncio.wait([stopped])
    assert not list(home.glob("sandbox/cache/*/*"))
    index.open.set()
    await asyncio.gather(install(first, "beads"), install(second, "beads"))
    for coder in (first, second):
        assert await coder.run("python -m beads") == "91\n[exit 0]"
    assert len(list(home.glob("sandbox/cache/*/*"))) == 2  # The package, and the environment.


async def test_npm_packages_run_no_script_and_come_from_the_registry_alone(new_coder, index, tmp_path):
    mark = tmp_path / "ran"
    scripts = dict.fromkeys(("preinstall", "postinstall", "prepare"), f"touch {mark}")
    url = index.add_npm("@shop/beads", "1.0.0", {"index.js": "module.exports = 91"}, scripts=scripts)
    cli = {"cli.js": "#!/usr/bin/env node\nconsole.log(require('@shop/beads'))"}
    index.add_npm("abacus", "1.2.0", cli, bin="cli.js", dependencies={"@shop/beads": "^1"})
    index.add_npm("sly", "1.0.0", {}, dependencies={"other": url})
    coder = await new_coder("landlock")
    package = {"dependencies": {"abacus": "^1", "sly": "1", "local": "file:../local"}}
    said = await open_project(
        coder, {"package.json": json.dumps(package), ".npmrc": "registry=http://127.0.0.1:1"}
    )
    assert "npm:abacus 1.2.0" in said and "sly depends on a URL" in said and "npm:local@file:" in said
    command = "cd repo; abacus; node --input-type=module -e 'import n from \"@shop/beads\"; console.log(n)'"
    for worker in (coder, await new_coder("bubblewrap", turn=coder.turn)):
        assert await worker.run(command) == "91\n91\n[exit 0]"
    assert not mark.exists() and len(index.downloads) == 2


async def test_the_setting_turns_installing_off_or_limits_it_before_the_index_is_asked(new_coder, index):
    assert "install_packages" not in (await new_coder(install=())).sandbox.tools
    assert "install_packages" not in (await new_coder("none")).sandbox.tools
    coder = await new_coder(install=("pytest-*",))
    assert "beads is not on the operator's list" in await install(coder, "pytest-beads", "beads")
    assert "flags are refused" in await install(coder, "--index-url=x")
    assert not index.requests


async def test_the_bots_pytest_plugins_stay_out_unless_the_operator_lists_them(new_coder):
    coder = await new_coder(packages=("pytest-timeout",))
    await coder.write("test_a.py", "import yaml\ndef test_a(): pass")
    result = await coder.run("pytest")
    [plugins] = [line for line in result.splitlines() if line.startswith("plugins:")]
    assert plugins.startswith("plugins: timeout-") and "," not in plugins and "1 passed in" in result


async def test_a_python_with_no_pip_can_install(new_coder, index, tmp_path, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=True)
    monkeypatch.setattr(
        "agents.packages.pip.sys", SimpleNamespace(executable=str(tmp_path / "bare/bin/python"))
    )
    index.add_wheel("beads", "1.0", {"beads.py": ""})
    assert "beads 1.0" in await install(await new_coder(), "beads")
