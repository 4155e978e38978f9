"""Limits, and the end of a command's processes."""

import asyncio
import sys
from uuid import uuid4

import psutil
import pytest

BOT = """
import asyncio, pathlib, sys
from agents.sandbox import SandboxConfig
from agents.sandbox.backends import BACKENDS
from agents.sandbox.workspace import Workspace

home = pathlib.Path(sys.argv[1])
backend = BACKENDS[sys.argv[2]](SandboxConfig(home), None)
workspace = Workspace(home, 10, backend.new_owner())
workspace.scan()
asyncio.run(backend.run(sys.argv[3], workspace, 100))
"""


class Sleepers:
    """Two processes that a command leaves behind, one in a session of its own."""

    def __init__(self):
        self.name = uuid4().hex
        self.command = f"(exec -a {self.name} sleep 99) & setsid -f bash -c 'exec -a {self.name} sleep 99';"

    def alive(self):
        return sum(p.info["cmdline"] == [self.name, "99"] for p in psutil.process_iter(["cmdline"]))

    async def number(self, expected):
        async with asyncio.timeout(60):
            while self.alive() != expected:
                await asyncio.sleep(0.02)


async def test_background_processes_end_with_the_command(coder):
    sleepers = Sleepers()
    assert await coder.run(f"{sleepers.command} sleep 0.2; echo done") == "done\n[exit 0]"
    assert sleepers.alive() == 0


async def test_cancelling_kills_everything_and_the_thread_works_afterwards(coder):
    sleepers = Sleepers()
    await coder.write("a", "whole")
    running = asyncio.create_task(coder.run(f"echo half > a; ln -s a b; {sleepers.command} wait"))
    await sleepers.number(2)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert sleepers.alive() == 0
    assert await coder.run("cat a; echo; ls") == "whole\na\nout\n[exit 0]"


async def test_a_command_dies_with_a_bot_that_is_killed(backend, home, pytestconfig):
    sleepers = Sleepers()
    bot = await asyncio.create_subprocess_exec(
        sys.executable, "-c", BOT, home, backend, f"{sleepers.command} wait", cwd=pytestconfig.rootpath
    )
    try:
        await sleepers.number(2)
    finally:
        bot.kill()
        await bot.wait()
    await sleepers.number(0)
    assert sleepers.alive() == 0


async def test_a_slow_command_is_stopped_and_its_changes_do_not_count(new_coder, backend):
    coder = await new_coder(backend, seconds=1)
    result = await coder.run("echo half > out/a; sleep 99")
    assert "more than 1 s" in result and result.endswith("[exit 124]")
    assert (await coder.receipt()).exit_code == 124
    assert await coder.stored() == {}
    assert "not found" in await coder.call("read_file", file_path="out/a")


async def test_memory_is_limited_for_one_process_and_for_all(new_coder, backend):
    coder = await new_coder(backend, memory_mb=200)
    await coder.write("take.py", "import sys, time\nheld = b'x' * (int(sys.argv[1]) << 20)\ntime.sleep(99)")
    assert "MemoryError" in await coder.run("python take.py 250")
    assert "more than 200 MB of memory" in await coder.run(
        "for n in 1 2 3; do python take.py 90 & done; wait"
    )


async def test_too_many_processes_are_stopped(new_coder, backend):
    coder = await new_coder(backend, processes=64)
    assert "more than 64 processes" in await coder.run("for n in {1..100}; do sleep 99 & done; wait")


async def test_disk_is_limited_however_it_is_filled(new_coder, backend):
    coder = await new_coder(backend, disk_mb=4)
    await coder.write(
        "unnamed.py",
        "import tempfile, time\nfiles = [tempfile.TemporaryFile() for _ in range(3)]\n"
        "for file in files: file.write(bytes(3 << 20))\ntime.sleep(99)",
    )
    for command in (
        "for n in 1 2 3; do head -c 3M /dev/zero > $n; done",
        "for n in 1 2 3; do head -c 3M /dev/zero > /tmp/$n; done; sleep 99",
        "head -c 50M /dev/zero > big",
        "python unnamed.py",
    ):
        assert "more than 4 MB of disk" in await coder.run(command)
    assert "not saved" in await coder.write("big", "x" * (5 << 20))
    assert await coder.run("ls") == "out\nunnamed.py\n[exit 0]"


async def test_too_many_files_are_stopped(any_coder):
    assert "more than 10000 files" in await any_coder.run("seq 10100 | xargs touch")
    assert await any_coder.stored() == {}


async def test_very_deep_folders_do_not_break_the_thread(any_coder):
    await any_coder.write("deep.py", "import os\nfor _ in range(1100): os.mkdir('deep'); os.chdir('deep')")
    assert "too deep" in await any_coder.run("python deep.py")
    assert await any_coder.run("ls") == "deep.py\nout\n[exit 0]"


async def test_long_output_keeps_its_head_and_tail(any_coder):
    result = await any_coder.run("seq 1000000")
    assert result.startswith("1\n2\n") and result.endswith("\n1000000\n[exit 0]") and len(result) < 6100
    assert (await any_coder.receipt()).output.endswith("\n1000000\n")


async def test_endless_output_is_stopped(any_coder):
    assert "more than 64 MB of output" in await any_coder.run("yes")
