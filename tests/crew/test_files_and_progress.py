import pytest

from tests.fakes.model import call
from tests.platforms.driver import screenshot
from tests.rig.scripts import Held, requests_of, team

PLOT = "import pandas; pandas.read_csv('in/sales.csv').plot(kind='{}').figure.savefig('out/chart.png')"
COPY = "open('out/chart.png', 'wb').write(b'\\x89PNG\\r\\n\\x1a\\n{}' + open('in/sales.csv', 'rb').read())"
"""What draws the chart is the same on every platform, so only one pays the seconds that pandas takes."""
PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture(params=["slack", "discord"])
def platform(request):
    return request.param


def files_in(crew, thread):
    return [file for post in crew.answers(thread) for file in post.files.items()]


async def test_a_csv_becomes_a_chart_and_then_a_bar_chart(crew, model, platform):
    def plot(request):
        program = (PLOT if platform == "slack" else COPY).format(request.asked)
        return call("execute", command=f'mkdir -p out && python -c "{program}"')

    model.script = team(
        orchestrator=lambda r: call("coder", task="bar" if "bar" in r.asked else "line", handoff=True),
        coder=[plot, "Status: done"],
    )
    await crew.start()
    thread = (await crew.ask("Chart this", files={"sales.csv": b"month,sales\n1,5\n2,8\n"})).thread
    await crew.idle()
    await crew.ask("Now as a bar chart", thread=thread)
    await crew.idle()
    model.script = lambda _: "You are welcome."
    await crew.ask("Thanks", thread=thread)
    await crew.idle()

    (first_name, line), (second_name, bars) = files_in(crew, thread)
    assert first_name == second_name == "chart.png"
    assert line.startswith(PNG)
    assert bars.startswith(PNG)
    assert line != bars


async def test_a_files_name_stays_in_its_folder_and_a_big_file_is_refused(crew, model):
    await crew.start(THREADCREW_FILE_MB=1)

    answer = await crew.ask("Read", files={"../../out/x;rm.txt": b"hello", "big.csv": b"0" * 1_500_000})

    assert crew.sql("SELECT path FROM crew_files") == [("in/x_rm.txt",)]
    assert "I did not read big.csv: it is 1.4 MB and the limit is 1 MB" in answer.text
    assert "did not read big.csv" in model.requests[0].asked


async def test_a_picture_goes_to_the_models(crew, model):
    model.script = team(orchestrator=call("coder", task="Look", handoff=True), coder="A cat.")
    await crew.start()

    await crew.ask("What is this?", files={"cat.PNG": screenshot("red")})

    for soul in ("orchestrator", "coder"):
        assert "data:image/png;base64,iVBORw0KGgo" in str(requests_of(model, soul)[0].messages)


async def test_a_very_long_answer_becomes_a_summary_and_a_file(crew, model):
    table = "| a | b |\n|---|---|\n" + "| 漢字 | 🙂 |\n" * 20
    text = (
        "The gist.\n\n"
        + f"## Part\n\n{table}\n```text\nif a < b && c > d\n```\n\n{'word ' * 100}end\n\n" * 40
    )
    assert len(text) > 30_000
    model.script = lambda _: text
    await crew.start()

    answer = await crew.ask("Everything, please")
    await crew.idle()

    assert answer.text.startswith("The gist.")
    assert "if a < b && c > d" in answer.text
    assert files_in(crew, answer.thread) == [("full-answer.md", text.strip().encode())]


async def test_nothing_that_a_model_writes_pings_or_shows_a_secret(crew, chat, model):
    pings = f"<!channel> @everyone @here {chat.tag('bob')} {crew.env['OPENAI_API_KEY']}"
    model.script = team(orchestrator=[call("ask_user", question=pings, options=[pings]), pings])
    await crew.start()

    question = await crew.ask("Go")
    assert crew.env["OPENAI_API_KEY"] not in str(question.wire)
    await crew.ask("Go on", thread=question.thread)

    for post in chat.posts(question.thread):
        assert not post.pings
        assert crew.env["OPENAI_API_KEY"] not in post.raw


async def test_one_status_message_shows_what_is_being_done_and_collapses(crew, chat, model):
    held = Held("Status: done")
    commands = [call("execute", command=f"echo {n}") for n in range(3)]
    model.script = team(orchestrator=call("coder", task="Count", handoff=True), coder=[*commands, held])
    await crew.start()
    message = await chat.say("Count", mention=True)

    await chat.until(lambda: chat.count("busy"))
    [status] = await chat.until(
        lambda: held.calls and [p for p in chat.posts(message.thread) if "Running echo 2" in p.text]
    )
    assert status.buttons == ["Stop"]
    held.release()

    await chat.until(lambda: not status.buttons)
    assert "\n" not in status.text
    assert "orchestrator, coder" in status.text
    assert len(chat.posts(message.thread)) == 2


async def test_a_file_that_the_platform_refuses_is_named(crew, chat, model):
    model.script = team(
        orchestrator=call("coder", task="Write", handoff=True),
        coder=[call("write_file", file_path="out/a.txt", content="a"), "Written."],
    )
    await crew.start()
    chat.fail("upload", status=403)

    answer = await crew.ask("Write")
    await crew.idle()

    assert crew.texts(answer.thread)[1].startswith("I could not attach a.txt")
