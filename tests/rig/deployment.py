"""One installation of threadcrew: its folder, its settings, its database and its processes."""

import asyncio
import os
import re
import signal
import sqlite3
import time
from contextlib import closing
from itertools import count
from textwrap import dedent

import psycopg

from tests.rig.launcher import forks, launch

SERVING = re.compile(r"worker \w+ serves")


async def eventually(predicate, timeout=60):
    """The predicate's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still false after {timeout} s.")
        await asyncio.sleep(0.03)
    return value


class Process:
    def __init__(self, arguments, env, folder, files, typed="", constants=()):
        stdin, self._out, self._err = (files.with_suffix(suffix) for suffix in (".in", ".out", ".err"))
        stdin.write_text(typed)
        self._out.touch()
        self._err.touch()
        self._process = forks.Process(
            target=launch, args=(arguments, env, folder, stdin, self._out, self._err, dict(constants))
        )
        self._process.start()
        self.pid = self._process.pid

    @property
    def code(self):
        return self._process.exitcode

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    def signal(self, number):
        if self.code is None:
            os.kill(self.pid, number)

    async def ended(self, timeout=120):
        await eventually(lambda: self.code is not None, timeout)
        return self

    async def kill(self):
        self.signal(signal.SIGKILL)
        return await self.ended()

    async def terminate(self):
        self.signal(signal.SIGTERM)
        return await self.ended()


class Deployment:
    def __init__(self, folder, model, *, chat=None, postgres=None):
        self.folder, self.home, self.chat = folder, folder / "home", chat
        self.processes = []
        self.constants = {}
        """Values for the program's constants, by their full names, so that a test need not wait long."""
        self._numbers = count(1)
        self._postgres = None
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            # The fakes speak no TLS, and loading the system's certificates is a fifth of a start.
            "SSL_CERT_FILE": os.devnull,
            "THREADCREW_HOME": str(self.home),
            "THREADCREW_MODEL": "openai:scripted",
            "OPENAI_BASE_URL": model.url,
            "OPENAI_API_KEY": "sk-the-models-secret-key",
            **(chat.env if chat else {}),
            **({"POSTGRES_URI": postgres} if postgres else {}),
        }

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for process in self.processes:
            await process.kill()
        if self._postgres:
            self._postgres.close()

    def soul(self, name, text, **files):
        """Write a soul of the user's own. `tools_py=...` writes `tools.py` beside it."""
        folder = self.folder / "souls" / name
        folder.mkdir(parents=True, exist_ok=True)
        for file, content in {"SOUL_md": text, **files}.items():
            (folder / ".".join(file.rsplit("_", 1))).write_text(dedent(content).lstrip())

    def spawn(self, *arguments, typed="", **env):
        """A setting given as None is unset."""
        env = {name: str(value) for name, value in {**self.env, **env}.items() if value is not None}
        files = self.folder / f"process-{next(self._numbers)}"
        self.processes.append(Process(list(arguments), env, self.folder, files, typed, self.constants))
        return self.processes[-1]

    async def cli(self, *arguments, **env):
        return await self.spawn(*arguments, **env).ended()

    async def start(self, **env):
        """Start a `threadcrew run`, and wait until it listens, has loaded its team and holds its lease."""
        before = list(self.chat.sockets)
        process = self.spawn("run", **env)

        def is_ready():
            return any(socket not in before for socket in self.chat.sockets) and SERVING.search(process.err)

        await eventually(lambda: process.code is not None or is_ready())
        assert process.code is None, process.err
        return process

    async def restart(self, *, kill=False, **env):
        for process in (process for process in self.processes if process.code is None):
            await (process.kill() if kill else process.terminate())
            assert kill or process.code == 0, process.err
        return await self.start(**env)

    def answers(self, thread):
        """The bot's posts in a thread, without its status messages."""
        return [post for post in self.chat.posts(thread) if not is_status(post)]

    def texts(self, thread):
        return [post.text for post in self.answers(thread)]

    async def answer(self, message, number=1, timeout=60):
        """The bot's nth post in the thread of a message."""
        return (await self.chat.until(lambda: self.answers(message.thread)[number - 1 :], timeout))[0]

    async def ask(self, text, **how):
        """Say something to the bot, and return the next post in that thread."""
        how.setdefault("mention", "thread" not in how and not how.get("dm"))
        before = {thread: len(self.answers(thread)) for thread in list(self.chat.threads)}
        message = await self.chat.say(text, **how)
        return await self.answer(message, before.get(message.thread, 0) + 1)

    async def idle(self, timeout=60):
        """Wait until every message that was stored is dealt with."""
        busy = (
            "SELECT 1 FROM crew_messages WHERE state = 'new' UNION ALL "
            "SELECT 1 FROM crew_turns WHERE state IN ('queued', 'running', 'delayed', 'sending') "
            "OR (state = 'waiting' AND stop IS NOT NULL)"
        )
        await eventually(lambda: not self.sql(busy), timeout)

    async def stored(self, count):
        """Wait until this many messages are stored."""
        await eventually(lambda: len(self.sql("SELECT 1 FROM crew_messages")) == count)

    async def decided(self, count):
        """Wait until the bot has decided what this many messages mean."""
        await eventually(lambda: len(self.sql("SELECT 1 FROM crew_messages WHERE state != 'new'")) == count)

    def sql(self, query):
        if uri := self.env.get("POSTGRES_URI"):
            if not self._postgres or self._postgres.closed:
                self._postgres = psycopg.connect(uri, autocommit=True)
            cursor = self._postgres.execute(query)
            return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(self.home / "threadcrew.db", 30, isolation_level=None)) as connection:
            return connection.execute(query).fetchall()

    @property
    def log(self):
        return "".join(process.err for process in self.processes)


def is_status(post):
    return "Stop" in post.buttons or (
        post.edits and " s" in post.text and " · " in post.text and "✓" not in post.text
    )
