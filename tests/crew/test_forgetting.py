import re

import pytest

from tests.fakes.model import call
from tests.fakes.site import FakeSite, article
from tests.rig.deployment import eventually
from tests.rig.scripts import Held, echo, on_both_databases, relay, team

MARKER = "zqxjmarker"
KINDS = {"message", "file", "command", "page", "memory"}


def traces(crew):
    """Each place where the marker is found, with the kinds of thing that it was in."""
    if "POSTGRES_URI" in crew.env:
        listing = (
            "SELECT schemaname || '.' || tablename FROM pg_tables "
            "WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
        )
    else:
        listing = "SELECT name FROM sqlite_master WHERE type = 'table'"
    places = {table: repr(crew.sql(f"SELECT * FROM {table}")).encode() for (table,) in crew.sql(listing)}
    for path in crew.home.rglob("*"):
        places[str(path)] = path.name.encode() + (path.read_bytes() if path.is_file() else b"")
    pattern = f"{MARKER}({'|'.join(KINDS)})?".encode()
    found = {place: {kind.decode() for kind in re.findall(pattern, data)} for place, data in places.items()}
    return {place: kinds for place, kinds in found.items() if kinds}


async def thread_id(crew, words):
    return next(line.split()[0] for line in (await crew.cli("threads")).out.splitlines() if words in line)


async def forget(crew, *arguments):
    done = await crew.cli("forget", *arguments, "--yes", THREADCREW_MODEL=None, OPENAI_BASE_URL=None)
    assert done.code == 0, done.err


@pytest.fixture
async def site(crew):
    async with FakeSite({"/": article("Plans", f"The plan is called {MARKER}page. " * 20)}) as site:
        crew.env["THREADCREW_FETCH_ALLOW"] = site.address
        yield site


@on_both_databases
@pytest.mark.parametrize("what", ["--thread", "--person"])
async def test_nothing_is_left_and_other_threads_are_whole(crew, chat, model, site, what):
    await crew.start()
    model.script = team(orchestrator=[call("remember", fact="We deploy on Fridays"), "Noted."])
    other = await crew.ask("I like tea", by="grace", files={"tea.txt": b"Oolong"})
    await crew.ask("yes", by="grace", thread=other.thread)
    model.script = team(
        orchestrator=[
            call("remember", fact=f"{MARKER}memory"),
            call("researcher", task="Read"),
            call("coder", task="Run"),
            f"Done with {MARKER}.",
        ],
        researcher=[call("read_page", url=site.url()), "Read."],
        coder=[call("execute", command=f"echo {MARKER}command | tee /tmp/note note.txt"), "Status: done"],
    )
    first = await crew.ask(
        f"Secret {MARKER}message {site.url()}", files={"plan.bin": f"\0{MARKER}file".encode()}
    )
    await crew.ask("yes", thread=first.thread)
    await crew.idle()
    await chat.say(f"Indeed, {MARKER}", thread=first.thread, by="linus")
    await eventually(lambda: crew.sql("SELECT 1 FROM crew_messages WHERE state = 'context'"))
    assert set().union(*traces(crew).values()) >= KINDS
    posts = len(chat.posts(first.thread))

    await forget(crew, what, await thread_id(crew, "Secret") if what == "--thread" else chat.user_id("ada"))

    assert traces(crew) == {}
    assert (what == "--thread") == (chat.user_id("ada") in (await crew.cli("usage")).out)
    await crew.restart()
    model.script = team(
        orchestrator=call("coder", task="Look", handoff=True),
        coder=[call("read_file", file_path="in/tea.txt"), relay],
    )
    assert "Oolong" in (await crew.ask("And my file?", thread=other.thread, by="grace")).text
    assert all(words in model.requests[-1].text for words in ("I like tea", "We deploy on Fridays"))
    await crew.idle()
    assert len(chat.posts(first.thread)) == posts
    assert traces(crew) == {}


@on_both_databases
async def test_a_running_turn_is_stopped_first(crew, chat, model):
    late = Held(f"Late, {MARKER}.")
    model.script = late
    await crew.start()
    message = await chat.say(f"Slow {MARKER}", mention=True)
    await chat.until(lambda: late.calls)

    await forget(crew, "--thread", await thread_id(crew, "Slow"))
    late.release()
    model.script = echo
    await crew.ask("Hello again", thread=message.thread, mention=True)
    await crew.idle()

    assert [text.endswith("Hello again") for text in crew.texts(message.thread)] == [True]
    assert MARKER not in model.requests[-1].text
    assert traces(crew) == {}


async def test_a_turn_whose_worker_died_is_not_waited_for_or_resumed(crew, chat, model):
    model.script = held = Held("Late.")
    crew.env["THREADCREW_LEASE_SECONDS"] = "2"
    worker = await crew.start()
    await chat.say(f"Slow {MARKER}", mention=True)
    await chat.until(lambda: held.calls)
    await worker.kill()

    await forget(crew, "--thread", await thread_id(crew, "Slow"))
    model.script = echo
    await crew.start()
    await crew.ask("Hello")
    await crew.idle()

    assert len(model.requests) == 2
    assert traces(crew) == {}


async def test_a_terminal_thread_goes_with_its_running_turn_its_earlier_conversations_and_downloads(
    crew, model
):
    model.script = team(
        orchestrator=call("coder", task="Write", handoff=True),
        coder=[call("write_file", file_path="out/a.txt", content=MARKER), "Status: done"],
    )
    await crew.cli("chat", typed=f"{MARKER}\nnew\n")
    assert any("a.txt" in place for place in traces(crew))
    model.script = held = Held("Late.")
    waiting = crew.spawn("chat", MARKER)
    await eventually(lambda: held.calls)

    await forget(crew, "--thread", "terminal:local:local:main#1")

    assert (await waiting.ended()).out == ""
    assert traces(crew) == {}


async def test_a_threads_workspace_starts_empty_after_it_was_forgotten(crew, model):
    model.script = team(
        orchestrator=call("coder", task="Work", handoff=True),
        coder=[call("execute", command="echo again >> log && wc -l log"), relay],
    )
    await crew.start()
    await crew.ask("First", dm=True)
    await crew.idle()

    await forget(crew, "--thread", await thread_id(crew, "First"))

    assert "1 log" in (await crew.ask("Second", dm=True)).text


async def test_nothing_is_erased_without_a_yes_or_for_an_unknown_id(crew):
    await crew.cli("chat", MARKER)
    thread = await thread_id(crew, MARKER)

    for arguments, typed, words in [
        (["--thread", thread], "n\n", "cannot be undone"),
        (["--thread", thread], "", "Aborted"),
        (["--thread", thread[:3], "--yes"], "", "There is no thread"),
        (["--thread", "%", "--yes"], "", "There is no thread"),
        (["--person", "", "--yes"], "", "Nothing is stored"),
        (["--yes"], "", "either --thread or --person"),
    ]:
        refused = await crew.cli("forget", *arguments, typed=typed)
        assert refused.code and words in refused.err
    assert traces(crew)

    assert (await crew.cli("forget", "--thread", thread.upper(), typed="y\n")).code == 0
    assert traces(crew) == {}


@on_both_databases
async def test_retention_erases_idle_threads_and_keeps_memories(crew, model):
    model.script = team(orchestrator=[call("remember", fact="We deploy on Fridays"), "Noted."])
    await crew.start()
    await crew.ask(f"Old {MARKER}")
    await crew.idle()
    crew.sql("UPDATE crew_threads SET active_at = active_at - 2 * 86400")
    model.script = echo
    recent = await crew.ask("I like tea")
    await crew.idle()
    crew.sql("UPDATE crew_threads SET active_at = active_at - 29 * 86400")

    await crew.restart(THREADCREW_RETENTION_DAYS=30)
    await eventually(lambda: "past their retention" in crew.log and not traces(crew))

    await crew.ask("And?", thread=recent.thread)
    assert all(words in model.requests[-1].text for words in ("I like tea", "We deploy on Fridays"))
    assert len(model.requests) == 4
