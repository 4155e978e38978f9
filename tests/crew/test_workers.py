"""Several processes on one Postgres."""

import asyncio
import signal

import pytest

from tests.fakes.model import call
from tests.rig.deployment import eventually
from tests.rig.scripts import Held, echo, on_both_platforms, team

SHORT_LEASE = {"THREADCREW_LEASE_SECONDS": 3}


@pytest.fixture
def database():
    return "postgres"


async def elsewhere(crew, name):
    """A worker on another machine."""
    return await crew.start(THREADCREW_HOME=crew.folder / name, **SHORT_LEASE)


@on_both_platforms
async def test_an_event_that_all_workers_hear_gives_one_thread_and_one_turn(crew, chat, model):
    for _ in range(3):
        await crew.start()

    mention = await chat.say("Hello", mention=True, duplicate=True)
    command = await chat.command("ask", "Hello", by="bob", duplicate=True)
    for message in (mention, command):
        await crew.answer(message)
    await crew.idle()

    assert crew.texts(mention.thread) == crew.texts(command.thread) == ["OK"]
    assert len(model.requests) == 2


async def test_a_threads_turns_run_in_order_and_one_at_a_time(crew, chat, model):
    first = Held(echo)
    model.script = lambda request: first(request) if "Q0" in request.asked else echo(request)
    await crew.start()
    await crew.start()
    root = await chat.say("Q0", by="p0", mention=True)
    await chat.until(lambda: first.calls)
    for n in range(1, 6):
        await chat.say(f"Q{n}", by=f"p{n}", thread=root.thread, mention=True)
    await chat.until(lambda: chat.settled)
    assert len(model.requests) == 1

    first.release()
    await crew.answer(root, 6)

    assert [text[-2:] for text in crew.texts(root.thread)] == [f"Q{n}" for n in range(6)]


async def test_another_machine_takes_over_a_dead_workers_turn_and_finds_its_files(crew, chat, model):
    held = Held(call("execute", command="./hello.sh"))
    make = call(
        "execute", command="printf '#!/bin/sh\\necho from-the-%s' first > hello.sh; chmod +x hello.sh"
    )
    model.script = team(orchestrator=call("coder", task="Go", handoff=True), coder=[make, held, "Done."])
    first = await elsewhere(crew, "one")
    message = await chat.say("Go", mention=True)
    await chat.until(lambda: held.calls)
    await elsewhere(crew, "two")

    await first.kill()
    held.release()

    assert "from-the-first" in (await crew.answer(message)).text


async def test_a_frozen_worker_does_not_post_when_it_wakes(crew, chat, model):
    model.script = held = Held("From the frozen one.")
    frozen = await elsewhere(crew, "one")
    message = await chat.say("Hello", mention=True)
    await chat.until(lambda: held.calls)
    await elsewhere(crew, "two")
    frozen.signal(signal.SIGSTOP)
    held.release()
    model.script = second = Held("From the other.")
    await chat.until(lambda: second.calls)

    frozen.signal(signal.SIGCONT)
    await eventually(lambda: "starts afresh" in frozen.err)
    second.release()
    await crew.idle()

    assert crew.texts(message.thread) == ["From the other."]
    await eventually(lambda: frozen.err.count("serves slack") == 2, 120)


async def test_a_worker_that_lost_its_thread_does_not_finish_an_upload(crew, chat, model):
    model.script = team(
        orchestrator=call("coder", task="Write", handoff=True),
        coder=[call("write_file", file_path="out/a.csv", content="a"), "Written."],
    )
    hold = chat.hold("upload-bytes")
    first = await crew.start()
    message = await chat.say("Write", mention=True)
    await hold.landed.wait()
    crew.sql("INSERT INTO crew_workers VALUES ('successor', 0, 'alive')")
    crew.sql("UPDATE crew_threads SET worker = 'successor'")

    hold.release()

    await eventually(lambda: "taken over" in first.err)
    assert not any(post.files for post in chat.posts(message.thread))


async def test_a_full_worker_leaves_new_turns_to_another(crew, chat, model):
    held = Held("Slow.")
    model.script = lambda request: held(request) if "Slow" in request.asked else "Quick."
    await crew.start(THREADCREW_MAX_TURNS=2)
    for person in ("ada", "bob"):
        await chat.say("Slow", by=person, mention=True)
    await chat.until(lambda: held.calls == 2)
    waiting = await chat.say("Hello", by="cy", mention=True)
    assert "researcher" in (await crew.ask("help", by="dee")).text
    assert len(model.requests) == 2

    await crew.start()

    assert (await crew.answer(waiting)).text == "Quick."
    held.release()


async def test_a_database_crash_longer_than_the_lease_costs_only_time(crew, chat, model, cluster):
    crew.env["POSTGRES_URI"] = cluster.uri
    model.script = held = Held("OK")
    workers = [await elsewhere(crew, name) for name in ("one", "two")]
    during = await chat.say("Hello", mention=True)
    await chat.until(lambda: held.calls)

    cluster.crash()
    held.release()
    after = await chat.say("Anyone?", by="bob", mention=True)
    await asyncio.sleep(SHORT_LEASE["THREADCREW_LEASE_SECONDS"] + 1)
    cluster.start()

    for message in (during, after):
        await crew.answer(message)
    await crew.idle()
    assert crew.texts(during.thread) == crew.texts(after.thread) == ["OK"]
    assert [worker.code for worker in workers] == [None, None]
    assert "taking over" not in crew.log
    assert len(model.requests) == 2


async def test_dropped_idle_connections_are_replaced(crew):
    await crew.start()
    first = await crew.ask("Hello")
    await crew.idle()

    others = "datname = current_database() AND pid != pg_backend_pid()"
    assert crew.sql(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")

    assert (await crew.ask("Again", thread=first.thread)).text == "OK"


async def test_stop_reaches_a_turn_on_another_worker(crew, chat, model):
    model.script = held = Held("Too late.")
    await crew.start()
    message = await chat.say("Hello", mention=True)
    await chat.until(lambda: held.calls)
    [first] = chat.sockets
    await crew.start()
    first.silent = True

    assert (await crew.ask("stop", thread=message.thread)).text == "Stopped."
    held.release()


async def test_a_thread_that_a_worker_claimed_after_it_was_struck_off_is_served(crew):
    await crew.start()
    first = await crew.ask("Hello")
    await eventually(
        lambda: crew.sql("UPDATE crew_threads SET worker = 'gone' WHERE worker IS NULL RETURNING key")
    )

    assert (await crew.ask("Again", thread=first.thread)).text == "OK"
