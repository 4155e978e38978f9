import ast
import asyncio
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.fakes.model import FakeModel, call
from tests.rig.scripts import requests_of, team

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
NEVER_IMPORTED = {"matplotlib", "ollama", "pandas", "pip", "tzdata", "nono-py"}
NEVER_IMPORTED |= {"langchain-anthropic", "langchain-ollama", "langchain-openai"}
"""nono-py is imported by a script that the sandbox starts, and the providers by `init_chat_model`."""


def imported_modules():
    for path in [*ROOT.glob("bot/**/*.py"), *ROOT.glob("agents/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_the_dependencies_are_what_the_source_imports():
    lines = [*PROJECT["dependencies"], *EXTRAS["meaning"], *EXTRAS["otel"]]
    listed = {canonicalize_name(Requirement(line).name) for line in lines}
    installed = packages_distributions()
    modules = set(imported_modules()) - sys.stdlib_module_names - {"bot", "agents", "threadcrew"}
    sources = {module: {*map(canonicalize_name, installed.get(module, [module]))} for module in modules}

    assert [module for module, packages in sources.items() if packages.isdisjoint(listed)] == []
    assert listed.difference(*sources.values()) == NEVER_IMPORTED


def test_each_dependency_has_a_plain_pin_that_fits():
    running = (ROOT / "requirements.txt").read_text().splitlines()
    testing = (ROOT / "requirements-dev.txt").read_text().splitlines()

    assert set(running) <= set(testing)
    for lines, wanted in (
        (running, PROJECT["dependencies"]),
        (
            testing,
            [
                *EXTRAS["meaning"],
                *EXTRAS["otel"],
                *(line for line in EXTRAS["dev"] if not line.startswith("threadcrew[")),
            ],
        ),
    ):
        pins = dict(re.fullmatch(r"([\w-]+)==([\w.]+)(?: ; .+)?", line).groups() for line in lines)
        for need in map(Requirement, wanted):
            assert pins[canonicalize_name(need.name)] in need.specifier


async def test_the_wheel_runs_the_main_job_away_from_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    prefix, folder = tmp_path / "installed", tmp_path / "elsewhere"
    folder.mkdir()
    venv.create(prefix, symlinks=True)

    async def run(*command, typed="", **env):
        options = {
            "cwd": folder,
            "env": {"HOME": str(folder), "PATH": "/usr/bin:/bin", **env},
            "input": typed,
        }
        done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    pip = sys.executable, "-m", "pip", "--python", prefix / "bin/python"
    await run(*pip, "install", "--no-index", "--no-deps", "--no-compile", wheel)
    # A path in a .pth file brings the libraries, but not the .pth file there that points at the checkout.
    next(prefix.glob("lib/*/site-packages")).joinpath("libraries.pth").write_text(
        sysconfig.get_path("purelib")
    )
    script = team(
        orchestrator=[call("researcher", task="Think"), call("coder", task="Multiply", handoff=True)],
        researcher="Six times seven.",
        coder=[
            call("execute", command="python -c 'print(6 * 7)'"),
            lambda r: f"Status: done\n\n{r.results[0]}",
        ],
    )
    async with FakeModel(script) as model:
        env = {"THREADCREW_MODEL": "openai:scripted", "OPENAI_BASE_URL": model.url}
        answer = await run(prefix / "bin/threadcrew", "chat", "What is it?", **env)
    link = await run(prefix / "bin/threadcrew", "init", typed="n\ny\nxapp-1\nxoxb-1\nn\nn\n", **env)

    assert "42" in answer
    assert "exit 0" in answer
    assert "check-a-claim" in str(requests_of(model, "researcher")[0].body)
    assert "chat%3Awrite" in link


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_make_says_when_python_is_too_old(tmp_path):
    for name in ("Makefile", "pyproject.toml", "requirements.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.version_info = (3, 10, 0)\n")
    command = [shutil.which("make"), "run", f"PYTHON={sys.executable}"]

    made = subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": "."}, capture_output=True, text=True)

    assert "needs Python 3.11 or newer" in made.stderr
    assert not (tmp_path / ".venv").exists()
