"""What a command cannot reach. Every target is a file, server or process that the test made."""

import asyncio
import os
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from agents.sandbox.backends import system


async def test_host_files_can_be_neither_read_nor_changed(coder, home, tmp_path):
    for secret in (tmp_path / ".env", home / "threadcrew.db"):
        secret.write_text("hunter2")
        secret.chmod(0o666)
        await coder.write("path", str(secret))
        result = await coder.run('p=$(cat path); cat "$p"; ln "$p" a; cat a; echo x > "$p"; rm "$p"')
        assert "hunter2" not in result and result.endswith("[exit 1]")
        assert secret.read_text() == "hunter2"


async def test_another_threads_files_are_out_of_reach(coder, home):
    await coder.in_thread("other").write("plan.txt", "hunter2")
    (theirs,) = home.rglob("plan.txt")
    await coder.write("path", str(theirs))
    assert "hunter2" not in await coder.run('cat plan.txt ../../*/workspace/plan.txt "$(cat path)"')
    assert "not found" in await coder.call("read_file", file_path="plan.txt")


async def test_the_bots_environment_and_open_files_stay_outside(coder, monkeypatch, tmp_path):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "hunter2")
    with (tmp_path / "held").open("w") as held:
        os.set_inheritable(held.fileno(), True)
        assert "hunter2" not in await coder.run("env")
        await coder.write("fds.py", "import os\nprint([n for n in range(3, 999) if os.path.exists(n)])")
        assert await coder.run("python fds.py") == "[]\n[exit 0]"


async def test_a_host_process_can_be_neither_read_nor_signalled(coder):
    host = await asyncio.create_subprocess_exec("cat", stdin=asyncio.subprocess.PIPE, env={"KEY": "hunter2"})
    result = await coder.run(f"cat /proc/{host.pid}/environ; kill -0 {host.pid}")
    host.stdin.close()
    await host.wait()
    assert "hunter2" not in result and result.endswith("[exit 1]")


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
async def test_no_socket_of_the_host_hears_from_a_command(coder, family):
    for kind in ("SOCK_STREAM", "SOCK_DGRAM"):
        with (
            tempfile.TemporaryDirectory() as folder,
            socket.socket(getattr(socket, family), getattr(socket, kind)) as server,
        ):
            server.bind(("127.0.0.1", 0) if family == "AF_INET" else f"{folder}/socket")
            server.setblocking(False)
            if family == "AF_UNIX":
                Path(folder).chmod(0o777)
                Path(folder, "socket").chmod(0o777)
            if kind == "SOCK_STREAM":
                server.listen()
            paired = (family, kind) == ("AF_UNIX", "SOCK_DGRAM")
            make = f"socketpair({family}, {kind})[0]" if paired else f"socket({family}, {kind})"
            script = f"from socket import *\nprint('trying')\ns = {make}\ns.connect({server.getsockname()!r})"
            await coder.write("call.py", script + "\ns.send(b'x')")
            assert (await coder.run("python call.py")).startswith("trying")
            with pytest.raises(BlockingIOError):
                server.accept() if kind == "SOCK_STREAM" else server.recv(1)


async def test_commands_never_run_as_root(coder):
    user, _ = (await coder.run("id -u")).splitlines()
    assert int(user) > 0


async def test_links_and_pipes_are_dropped_and_never_followed(coder, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "key").write_text("hunter2")
    await coder.write("path", str(tmp_path / "private"))
    result = await coder.run("p=$(cat path); ln -s $p/key out/key; ln -s $p folder; mkfifo pipe; rm path")
    assert "Removed" in result and "out/key" in result
    assert await coder.stored() == {}
    for path in ("out/key", "folder/key", "pipe"):
        assert "not found" in await coder.call("read_file", file_path=path)
    await coder.write("folder/key", "mine")
    assert (tmp_path / "private" / "key").read_text() == "hunter2"


def test_a_data_folder_and_dotenv_among_the_programs_are_left_out(tmp_path, monkeypatch):
    app = tmp_path / "lib" / "app"
    (app / "data").mkdir(parents=True)
    for name in ("lib/libpython.so", "lib/app/.env", "lib/app/main.py"):
        (tmp_path / name).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.chdir(app)
    granted = [path for path in system.readable_paths(app / "data") if path.is_relative_to(tmp_path)]
    assert granted == [app / "main.py", tmp_path / "lib" / "libpython.so"]
