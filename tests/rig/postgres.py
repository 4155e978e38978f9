"""A throw-away Postgres server, and a transaction pooler to put before it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict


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
        self._options = f"-p {self.port} -h 127.0.0.1 -k ''"
        if not durable:
            self._options += " -c fsync=off -c autovacuum=off"
        # Postgres refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = tempfile.mkdtemp(prefix="threadcrew-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
        rules = Path(self._folder, "pg_hba.conf")
        rules.write_text("host all needs_password 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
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


def pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


class Pooler:
    """PgBouncer in transaction mode before one database. Successive transactions get different sessions."""

    PASSWORD = "the-poolers-password"

    def __init__(self, database_uri):
        self._server = conninfo_to_dict(database_uri)
        self.port = free_port()
        self.uri = f"postgresql://crew:{self.PASSWORD}@127.0.0.1:{self.port}/pooled"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="threadcrew-pgbouncer-"))
        self._folder.chmod(0o755)
        server = " ".join(f"{key}={value}" for key, value in self._server.items())
        (self._folder / "users").write_text(f'"crew" "{self.PASSWORD}"\n')
        (self._folder / "pgbouncer.ini").write_text(
            f"[databases]\npooled = {server}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n"
            "unix_socket_dir =\nauth_type = md5\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\nserver_login_retry = 0.2\n"
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        user = "nobody" if os.geteuid() == 0 else None
        self._process = subprocess.Popen(
            [pgbouncer(), "--quiet", "pgbouncer.ini"], cwd=self._folder, user=user
        )
        while self._process.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.01)
        raise RuntimeError("PgBouncer did not start.")

    def crash(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def new_pooled_database(server_uri):
    if not pgbouncer():
        pytest.skip("PgBouncer is not installed")
    with Pooler(new_database(server_uri)) as pooler:
        yield pooler
