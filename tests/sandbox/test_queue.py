"""How many commands run at once, and whose turn it is."""

import asyncio
import os
import random
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from agents.sandbox import SandboxConfig, capacity
from agents.sandbox.backends.watchdog import lower_priority
from agents.sandbox.queue import CommandQueue

GB = 1 << 30


class Commands:
    """Commands that run until they are ended. A name's first letter is its person."""

    def __init__(self, limit):
        self.queue, self.tasks, self.running = CommandQueue(limit), {}, []

    async def _run(self, name):
        async with self.queue.place(name[0], on_wait=lambda: None):
            self.running.append(name)
            try:
                await asyncio.Event().wait()
            finally:
                self.running.remove(name)

    async def start(self, *names):
        self.tasks |= {name: asyncio.create_task(self._run(name)) for name in names}
        await self.end()

    async def end(self, *names):
        for name in names:
            self.tasks.pop(name).cancel()
        for _ in range(4):
            await asyncio.sleep(0)


async def test_one_persons_many_commands_leave_a_place_for_the_next_person():
    commands = Commands(4)
    await commands.start(*(f"a{n}" for n in range(50)))
    assert commands.running == ["a0", "a1", "a2"]

    await commands.start("b0", "b1", "c0")
    assert commands.running == ["a0", "a1", "a2", "b0"]
    await commands.end("a0")
    assert commands.running == ["a1", "a2", "b0", "c0"]
    await commands.end("a1", "c0")
    assert commands.running == ["a2", "b0", "b1"]


async def test_with_one_place_people_take_turns():
    commands, order = Commands(1), []
    await commands.start("a0", "a1", "a2", "b0", "b1", "c0")
    while commands.running:
        order += commands.running
        await commands.end(*commands.running)
    assert order == ["a0", "b0", "c0", "a1", "b1", "a2"]


@pytest.mark.parametrize("limit", [1, 2, 5])
async def test_however_commands_come_and_are_stopped_no_place_is_overbooked_or_lost(limit):
    commands, dice = Commands(limit), random.Random(limit)
    for number in range(400):
        await commands.start(f"{dice.choice('aaabcdefg')}{number}")
        await commands.end(
            *dice.sample(list(commands.tasks), min(len(commands.tasks), dice.choice([0, 0, 1, 3])))
        )
        unserved = {name[0] for name in commands.tasks} - {name[0] for name in commands.running}
        assert len(commands.running) == limit if unserved else len(commands.running) <= limit


async def test_time_in_the_queue_is_shown_and_is_not_the_commands(new_coder, backend):
    first, events = await new_coder(backend, commands=1, seconds=1), []
    second = first.in_thread("second")
    second.turn = replace(second.turn, report=events.append)
    slow = asyncio.create_task(first.run("sleep 99"))
    await asyncio.sleep(0.2)

    assert await second.run("sleep 0.4; echo done") == "done\n[exit 0]"

    assert (await slow).endswith("[exit 124]")
    assert "waiting" in events[0].text and "waiting" not in events[-1].text


async def test_a_command_runs_at_low_priority(coder):
    assert await coder.run("nice") == f"{min(19, os.nice(0) + 10)}\n[exit 0]"


async def test_a_commands_session_gets_a_lower_share_where_sessions_share_the_cpu():
    session = await asyncio.create_subprocess_exec(
        "cat", stdin=asyncio.subprocess.PIPE, start_new_session=True
    )
    while not lower_priority(session.pid):
        await asyncio.sleep(0.05)
    group = Path(f"/proc/{session.pid}/autogroup")
    share = group.read_text() if group.exists() else None
    await session.communicate(b"")
    assert share is None or share.endswith("nice 10\n")


async def test_the_sandbox_works_while_the_default_executor_is_full(any_coder):
    loop, release = asyncio.get_running_loop(), threading.Event()
    blockers = [loop.run_in_executor(None, release.wait) for _ in range(40)]
    try:
        async with asyncio.timeout(60):
            await any_coder.write("a.sh", "sleep 0.2; echo done")
            assert await any_coder.run("sh a.sh") == "done\n[exit 0]"
    finally:
        release.set()
        await asyncio.gather(*blockers)


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        (None, {}, 15),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 15),
        ("0::/", {"cpu.max": "150000 100000"}, 4),
        ("0::/", {"memory.max": 8 * GB}, 3),
        ("0::/", {"memory.max": GB // 2}, 1),
        ("0::/slice/bot", {"slice/memory.max": 5 * GB, "slice/bot/memory.max": "max"}, 2),
        ("4:memory:/docker/a\n3:cpu,cpuacct:/docker/a", {"memory/memory.limit_in_bytes": 7 * GB}, 3),
        (
            "3:cpu,cpuacct:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": 50000, "cpu,cpuacct/cpu.cfs_period_us": 100000},
            2,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 15),
    ],
)
def test_the_limit_follows_the_cores_and_memory_of_the_host_or_its_container(
    tmp_path, monkeypatch, groups, files, expected
):
    monkeypatch.setattr(capacity, "_usable_cores", lambda: 16)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=32 * GB))
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    if groups:
        files["proc/self/cgroup"] = groups
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    assert capacity.command_limit(SandboxConfig(tmp_path), tmp_path) == expected
    assert capacity.command_limit(SandboxConfig(tmp_path, commands=40), tmp_path) == 40
