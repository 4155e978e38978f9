"""What each released format holds must still open.

The dumps in `formats/` never change. For a new format, `DUMP_FORMAT=N pytest tests/crew/test_formats.py -k today`
writes the next pair.
"""

import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from bot.database.migrations import MIGRATIONS
from tests.fakes.model import call
from tests.rig.postgres import programs
from tests.rig.scripts import on_both_databases, relay, requests_of, team

FORMATS = Path(__file__).with_name("formats")


def script(request):
    if "Lovelace" in request.asked and "remember" in request.tools and "coder" in request.tools:
        return "Noted." if request.results else call("remember", fact="We deploy on Fridays")
    return team(
        orchestrator=[call("builder", task="Build", handoff=True)],
        other=[
            call("execute", command="echo stored-$((6 * 7)) > note.txt"),
            call("ask_user", question="Which colour?", options=["Red", "Blue"]),
            call("execute", command="cat note.txt"),
            relay,
        ],
    )(request)


@pytest.fixture(autouse=True)
def builder(crew, model):
    model.script = script
    crew.soul("builder", "---\ndescription: Builds.\ntools: [execute, ask_user]\n---\nBuild.")


async def goes_on(crew, model):
    """The waiting specialist resumes with its file, its ledger, the thread's history and the memory."""
    model.requests.clear()

    answer = (await crew.cli("chat", "Blue")).out

    assert all(
        part in answer for part in ("Blue", "stored-42", "`echo stored-$((6 * 7)) > note.txt` · exit 0")
    )
    assert all(part in model.requests[0].text for part in ("Lovelace", "Fridays"))
    assert not requests_of(model, "orchestrator")
    assert "builder" in (await crew.cli("usage")).out


@on_both_databases
async def test_what_is_stored_today_goes_on(crew, model, database):
    await crew.cli("chat", typed="My name is Lovelace\nBuild it\n")
    if version := os.environ.get("DUMP_FORMAT"):
        (FORMATS / f"{version}.{database}.sql").write_text(dump(crew))

    await goes_on(crew, model)


@on_both_databases
@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
async def test_what_a_released_format_stored_goes_on(crew, model, database, version):
    stored = (FORMATS / f"{version}.{database}.sql").read_text()
    if database == "postgres":
        with psycopg.connect(crew.env["POSTGRES_URI"]) as connection:
            connection.execute(stored)
    else:
        crew.home.mkdir()
        with closing(sqlite3.connect(crew.home / "threadcrew.db")) as connection:
            connection.executescript(stored)

    await goes_on(crew, model)


def dump(crew):
    if uri := crew.env.get("POSTGRES_URI"):
        text = subprocess.check_output([programs() / "pg_dump", "--inserts", "--no-owner", uri], text=True)
        return "".join(
            line for line in text.splitlines(True) if line.strip() and not line.startswith(("--", "\\"))
        )
    with closing(sqlite3.connect(crew.home / "threadcrew.db")) as connection:
        return "\n".join(connection.iterdump()) + "\n"
