import pytest

from tests.rig.deployment import eventually
from tests.rig.postgres import free_port
from tests.rig.scripts import on_both_databases, on_postgres

NO_MODEL = dict.fromkeys(["THREADCREW_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"])


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"SLACK_APP_TOKEN": None}, "SLACK_APP_TOKEN"),
        ({"SLACK_BOT_TOKEN": "xapp-in-the-wrong-place"}, "SLACK_BOT_TOKEN"),
        ({"SLACK_BOT_TOKEN": "xoxb-not-the-right-one"}, "SLACK_BOT_TOKEN"),
        ({"SLACK_APP_TOKEN": "xapp-not-the-right-one"}, "SLACK_APP_TOKEN"),
        ({"SLACK_BOT_TOKEN": None, "SLACK_APP_TOKEN": None}, "DISCORD_BOT_TOKEN"),
        ({"THREADCREW_MODEL": "gpt"}, "THREADCREW_MODEL"),
        ({"THREADCREW_MODEL": "openrouter:a/b"}, "OPENROUTER_API_KEY"),
        ({"THREADCREW_SANDBOX": "sandpit"}, "THREADCREW_SANDBOX"),
        ({"THREADCREW_TURN_TOKENS": "lots"}, "THREADCREW_TURN_TOKENS"),
        ({"THREADCREW_TIMEZONE": "Mars/Olympus"}, "THREADCREW_TIMEZONE"),
        ({"THREADCREW_HOME": "/dev/null/home"}, "THREADCREW_HOME"),
        ({"TAVILY_API_URL": "tavily"}, "TAVILY_API_URL"),
        ({"DATABASE_URL": "mysql://127.0.0.1/db"}, "DATABASE_URL"),
        ({"DYNO": "worker.1"}, "POSTGRES_URI"),
        ({"PORT": "eighty"}, "PORT"),
    ],
    ids=str,
)
async def test_a_wrong_setting_stops_start_up_with_its_name(crew, settings, named):
    process = await crew.cli("run", **settings)

    assert process.code == 1
    assert named in process.err
    assert "Traceback" not in process.err
    assert "not-the-right-one" not in process.err


async def test_a_database_that_is_not_there_is_named_without_its_password(crew):
    process = await crew.cli(
        "usage", POSTGRES_URI=f"postgresql://me:hunter2hunter2@127.0.0.1:{free_port()}/db"
    )

    assert process.code == 1
    assert process.err.startswith("POSTGRES_URI")
    assert "hunter2" not in process.err


async def test_run_waits_for_a_database_that_is_away(crew, chat, cluster):
    cluster.crash()
    process = crew.spawn("run", POSTGRES_URI=cluster.uri)
    await eventually(lambda: "warning" in process.err)

    cluster.start()

    await chat.connected()
    assert (await crew.ask("Hello")).text == "OK"


async def test_with_no_model_three_lines_say_what_to_set(crew):
    process = await crew.cli("run", **NO_MODEL)

    assert process.code == 1
    assert len(process.err.splitlines()) == 3
    assert "OPENROUTER_API_KEY" in process.err


async def test_a_broken_soul_stops_start_up_with_its_file_and_line(crew):
    crew.soul("tester", "---\ndescription: Tests.\ntools: [exectue]\n---\nTest.")

    process = await crew.cli("run")

    assert process.code == 1
    assert "SOUL.md:3" in process.err
    assert "execute" in process.err


async def test_a_broken_skill_is_named_and_stops_only_the_check(crew):
    crew.soul("tester", "---\ndescription: Tests.\n---\nTest.")
    skill = crew.folder / "souls/tester/skills/triage/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("# Triage\n\nAsk for the version.")

    talk = await crew.cli("chat", "Hello")

    assert talk.out == "OK\n"
    assert talk.err.count("triage/SKILL.md:1: the file must begin with `---`") == 1
    assert (await crew.cli("souls", "check")).code == 1


async def test_an_env_file_saved_on_windows_is_read(crew, model):
    lines = [f"openai_base_url = {model.url}  ", "", "# mine", 'export THREADCREW_MODEL="openai:windows"']
    (crew.folder / ".env").write_bytes("\r\n".join(lines).encode("utf-8-sig"))

    assert (await crew.cli("chat", "Hello", **NO_MODEL)).out == "OK\n"
    assert model.requests[0].model == "windows"


@pytest.mark.parametrize(
    ("content", "told"),
    [("A=1\n".encode("utf-16"), "Save it as UTF-8"), (b"A=1\n\nOPENAI_API_KEY: abc\n", ".env:3")],
    ids=["UTF-16", "colon"],
)
async def test_an_env_file_that_cannot_be_read_names_the_cause(crew, content, told):
    (crew.folder / ".env").write_bytes(content)

    assert told in (await crew.cli("chat", "Hello")).err


async def test_sqlite_serves_one_run_and_a_chat_beside_it(crew, model):
    await crew.start()

    second = await crew.cli("run")
    assert second.code == 1
    assert "POSTGRES_URI" in second.err

    assert (await crew.cli("chat", "Hello")).out == "OK\n"
    assert (await crew.ask("Hello")).text == "OK"


@on_both_databases
async def test_a_newer_format_is_refused(crew):
    await crew.cli("chat", "Hello")
    crew.sql("INSERT INTO crew_format VALUES (99)")

    process = await crew.cli("chat", "Hello")

    assert process.code == 1
    assert "format 99" in process.err
    assert "Upgrade" in process.err


@on_postgres
async def test_workers_that_start_at_once_on_an_empty_database_all_come_up(crew, chat):
    workers = [crew.spawn("run") for _ in range(3)]

    await chat.connected(3)

    assert (await crew.ask("Hello")).text == "OK"
    assert [worker.code for worker in workers] == [None] * 3


@on_postgres
async def test_connections_stay_under_their_cap(crew, chat):
    await crew.start(THREADCREW_DB_CONNECTIONS=6)
    messages = [await chat.say("Hello", by=f"person{n}", mention=True) for n in range(30)]
    for message in messages:
        await crew.answer(message)

    others = "datname = current_database() AND backend_type = 'client backend' AND pid != pg_backend_pid()"
    [(connections,)] = crew.sql(f"SELECT count(*) FROM pg_stat_activity WHERE {others}")
    assert 3 <= connections <= 6
