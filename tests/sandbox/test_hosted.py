"""The LangSmith backend. Its machine is a shell on this host, with this host's network, as on most plans."""

import asyncio
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from langsmith.sandbox import ExecutionResult, OutputChunk

from agents.sandbox.backends import hosted

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="LangSmith's machines run Linux")


class Handle:
    def __init__(self, outcome):
        self._outcome = outcome

    async def __aiter__(self):
        yield OutputChunk("stdout", self._outcome.stdout, 0)

    @property
    async def result(self):
        return self._outcome


class Machines:
    """Stands in for the SDK's client, and for the machines that it makes."""

    name = "machine"

    async def create_sandbox(self, **_):
        return self

    async def delete_sandbox(self, name):
        pass

    async def aclose(self):
        pass

    async def run(self, command, *, wait=True, **_):
        done = await asyncio.to_thread(
            subprocess.run, ["bash", "-c", command], capture_output=True, text=True
        )
        outcome = ExecutionResult(done.stdout, done.stderr, done.returncode)
        return outcome if wait else Handle(outcome)

    async def write(self, path, content):
        Path(path).write_bytes(content.encode() if isinstance(content, str) else content)

    async def read(self, path):
        return Path(path).read_bytes()


@pytest.fixture(autouse=True)
def machines(tmp_path, monkeypatch):
    monkeypatch.setenv("LANGSMITH_API_KEY", "a-key")
    monkeypatch.setenv("PATH", f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setattr("langsmith.sandbox.AsyncSandboxes", Machines)
    monkeypatch.setattr(hosted, "ROOT", str(tmp_path / "machine"))
    monkeypatch.setattr(hosted, "PLAN", str(tmp_path / "plan"))


@pytest.fixture
def probe_once():
    """The probe's machine is the one that tells whether the network can be cut off."""


async def can_connect(coder):
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = await coder.run(f"echo trying; exec 3<>/dev/tcp/127.0.0.1/{server.getsockname()[1]}")
    assert result.startswith("trying")
    return result.endswith("[exit 0]")


async def test_a_command_has_no_network_though_the_machine_has_and_files_go_both_ways(new_coder):
    coder = await new_coder("langsmith", processes=10_000)
    await coder.write("a", "one")

    assert await coder.run("cat a > out/b; rm a") == "[exit 0]"
    assert await coder.stored() == {"out/b": b"one"}
    assert not await can_connect(coder)
    assert not coder.sandbox.check().warning


async def test_where_the_network_cannot_be_cut_off_the_operator_is_warned(new_coder, tmp_path):
    (tmp_path / "unshare").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "unshare").chmod(0o755)

    coder = await new_coder("langsmith", processes=10_000)

    check = coder.sandbox.check()
    assert check.ok and check.warning and "may reach" in check.detail
    assert await can_connect(coder)
    assert "no network" not in coder.sandbox.description
