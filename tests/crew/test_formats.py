"""What each released format holds must still open.

The dumps in `formats/` never change. Before adding format N + 1, write the pair for format N with
`DUMP_FORMAT=N pytest tests/crew/test_formats.py -k today`.
"""

import json
import os
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from bot.database.migrations import MIGRATIONS
from tests.crew.formats import scene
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
@pytest.mark.parametrize("version", range(1, len(MIGRATIONS)))
async def test_what_a_released_format_stored_goes_on(crew, model, database, version):
    load(crew, f"{version}.{database}.sql")

    await goes_on(crew, model)


@on_both_databases
@pytest.mark.parametrize("version", range(1, len(MIGRATIONS)))
async def test_work_that_a_released_format_had_in_hand_goes_on(crew, chat, model, tavily, database, version):
    """The dump is of `scene.play`, run by the release that wrote that format."""
    load(crew, f"{version}.busy.{database}.sql")
    if version > 1:
        # The approval was asked for when the dump was written, and lasts a day.
        crew.sql(f"UPDATE crew_questions SET expires_at = {time.time() + 3600} WHERE expires_at > 0")
    for wire in json.loads((FORMATS / f"{version}.busy.{database}.json").read_text()):
        chat._ts = lambda wire=wire: wire["ts"]
        chat._add(chat.channel("general"), wire.get("thread_ts"), wire)
    del chat._ts
    for name in ("ada", "bob"):
        chat.person(name)
    drink, deploy, leap, owls, write = chat.roots[chat.channel_id()]
    scene.cast(crew, model, tavily, lambda _: f"It turns [270 degrees]({scene.OWLS}).")

    await crew.start()

    await crew.idle()
    found, for_bob = crew.texts(owls.thread)[:2]
    assert "270 degrees" in found and "unverified" not in found and not tavily.queries
    assert "In degrees" in requests_of(model, "researcher")[0].text
    assert len(crew.texts(owls.thread)) == 2 and for_bob
    assert [post.text[:5] for post in crew.answers(write.thread) if post.text] == ["Part0", "Part1", "Part2"]
    assert [post.files for post in crew.answers(write.thread) if post.files] == [{"a.csv": b"a,b"}]
    await chat.until(lambda: not any(post.buttons for post in chat.posts(owls.thread)))

    assert (await crew.ask("Coffee", thread=drink.thread)).text == "Coffee"
    [approval] = crew.answers(deploy.thread)
    assert crew.sql(f"SELECT 1 FROM crew_questions WHERE expires_at > {time.time()}") == [(1,)]
    await chat.press(approval, "Approve")
    assert (await crew.answer(deploy, 2)).text == "Deployed v2."
    assert not approval.buttons
    assert "Leap" in (await crew.ask("schedules", thread=leap.thread)).text
    assert "Every leap day" in (await crew.cli("threads")).out
    await crew.idle()
    assert not crew.sql("SELECT 1 FROM checkpoints")


def load(crew, name):
    stored = (FORMATS / name).read_text()
    if uri := crew.env.get("POSTGRES_URI"):
        with psycopg.connect(uri) as connection:
            connection.execute(stored)
    else:
        crew.home.mkdir()
        with closing(sqlite3.connect(crew.home / "threadcrew.db")) as connection:
            # A full-text table is restored from its own tables. Its dumped rows would count twice.
            connection.executescript(re.sub(r'(?m)^INSERT INTO "crew_chat_terms" .*', "", stored))


def dump(crew):
    if uri := crew.env.get("POSTGRES_URI"):
        text = subprocess.check_output([programs() / "pg_dump", "--inserts", "--no-owner", uri], text=True)
        return "".join(
            line for line in text.splitlines(True) if line.strip() and not line.startswith(("--", "\\"))
        )
    with closing(sqlite3.connect(crew.home / "threadcrew.db")) as connection:
        return "\n".join(connection.iterdump()) + "\n"
