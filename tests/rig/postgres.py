"""A throw-away Postgres server."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg


def programs():
    """The folder with `initdb` and `pg_ctl`, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return found[-1] and Path(found[-1]).resolve().parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self, *, durable=False):
        self.port = free_port()
        self.uri = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self._options = f"-p {self.port} -h 127.0.0.1 -k ''" + ("" if durable else " -c fsync=off")
        # Postgres refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = tempfile.mkdtemp(prefix="threadcrew-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if Path(self._folder, "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", f"{self._folder}/log", "-o", self._options)

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self._folder, *arguments]
        subprocess.run(command, check=True, user=self._user, cwd="/", stdout=subprocess.DEVNULL)


def new_database(server_uri):
    name = f"crew_{uuid.uuid4().hex[:12]}"
    with psycopg.connect(server_uri, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_uri.rpartition('/')[0]}/{name}"
