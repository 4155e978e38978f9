"""Choosing a backend, and the operator's packages."""

import json
import shutil
import zipfile

import pytest
from langchain_core.utils.function_calling import convert_to_openai_tool

from agents.sandbox.backends import BACKENDS
from agents.sandbox.backends.local import Local
from agents.sandbox.probe import PROGRAMS
from agents.seam import SetupError


class Leaky(Local):
    """Claims to confine, and does not."""

    confines_locally = True


@pytest.fixture
def probe_once():
    """Here every start-up probes."""


async def test_the_inventory_holds_what_a_command_can_use_and_nothing_else(new_coder, backend):
    coder = await new_coder(backend)
    listed = coder.sandbox.tools["execute"].metadata["programs"]
    tries = [f"{name} {argument} &>/dev/null && echo {name} &" for name, argument in PROGRAMS.items()]
    *working, _exit = (await coder.run(" ".join([*tries, "wait"]))).splitlines()
    assert sorted(listed) == sorted(["python", "bash", *working])
    assert (await new_coder("none")).sandbox.tools["execute"].metadata["programs"] == []


async def test_an_unknown_backend_names_the_setting_and_the_choices(new_coder):
    with pytest.raises(SetupError, match=r"THREADCREW_SANDBOX=docker .* bubblewrap"):
        await new_coder("docker")


async def test_a_named_backend_that_fails_names_the_fix(new_coder, home, monkeypatch):
    monkeypatch.delenv("LANGSMITH_API_KEY", raising=False)
    with pytest.raises(SetupError, match=r"THREADCREW_SANDBOX .* Set LANGSMITH_API_KEY"):
        await new_coder("langsmith")
    assert not list(home.glob("sandbox/workers/*"))


async def test_a_backend_that_does_not_confine_is_passed_over(new_coder, backend, monkeypatch):
    for other in BACKENDS.keys() - {backend}:
        monkeypatch.setitem(BACKENDS, other, Leaky)
    check = (await new_coder()).sandbox.check()
    assert check.ok and check.detail.startswith(backend)


async def test_with_no_working_backend_code_is_refused_and_files_are_saved(new_coder, monkeypatch):
    for name in BACKENDS:
        monkeypatch.setitem(BACKENDS, name, Leaky)
    coder = await new_coder()
    check = coder.sandbox.check()
    assert not check.ok
    assert "could read a file outside and write a file outside and reach the network" in check.detail
    assert "no sandbox works" in coder.sandbox.description
    assert "no sandbox works" in await coder.run("touch ran")
    await coder.write("article/a.md", "# A")
    assert await coder.stored() == {"article/a.md": b"# A"}


async def test_unconfined_runs_by_name_and_the_doctor_says_what_it_means(new_coder):
    coder = await new_coder(" Unconfined ")
    assert await coder.run("echo hi") == "hi\n[exit 0]"
    assert "can read its secrets" in coder.sandbox.check().detail


async def test_the_tools_fit_a_small_context(new_coder):
    tools = (await new_coder("none")).sandbox.tools
    assert list(tools) == ["ls", "read_file", "write_file", "edit_file", "glob", "grep", "execute"]
    assert len(json.dumps([convert_to_openai_tool(tool) for tool in tools.values()])) < 2500


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    folder = tmp_path / "wheels"
    folder.mkdir()
    with zipfile.ZipFile(folder / "abacus-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("abacus.py", "BEADS = 91")
        wheel.writestr("abacus-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: abacus\nVersion: 1.0")
        wheel.writestr("abacus-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("abacus-1.0.dist-info/RECORD", "")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))
    return folder


async def test_a_listed_package_is_installed_once_and_is_read_only(new_coder, backend, wheels):
    await new_coder(backend, packages=("abacus", "pandas"))
    shutil.rmtree(wheels)
    coder = await new_coder(backend, packages=("abacus", "pandas"))
    assert "abacus" in coder.sandbox.description
    result = await coder.run("python -c 'import abacus; print(abacus.BEADS); open(abacus.__file__, \"a\")'")
    assert result.startswith("91\n") and result.endswith("[exit 1]")


@pytest.mark.parametrize("package", ["abacus>=2", "--upgrade"])
async def test_a_package_that_cannot_be_installed_names_the_setting(new_coder, wheels, package):
    with pytest.raises(SetupError, match="THREADCREW_SANDBOX_PACKAGES"):
        await new_coder(packages=(package,))
