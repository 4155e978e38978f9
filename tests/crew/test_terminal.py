import asyncio
import os
import pty
import signal
import sys
from pathlib import Path

from tests.fakes.model import Fail, call
from tests.rig.deployment import eventually
from tests.rig.scripts import Held, echo, on_both_databases, relay, team


@on_both_databases
async def test_a_named_thread_remembers_and_another_does_not(crew, model):
    await crew.cli("chat", "--thread", "one", "My name is Ada")
    await crew.cli("chat", "--thread", "one", "What is my name?")
    assert "Ada" in model.requests[-1].text

    await crew.cli("chat", "--thread", "two", "What is my name?")
    assert "Ada" not in model.requests[-1].text


async def test_the_answer_goes_to_stdout_and_progress_to_stderr(crew, model):
    (crew.folder / "in put.txt").write_text("seven")
    model.script = team(
        orchestrator=call("coder", task="Copy", handoff=True),
        coder=[call("execute", command="mkdir -p out && cp in/in_put.txt out/copy.txt"), "Copied **it**."],
    )

    process = await crew.cli("chat", "--file", "in put.txt", "Copy", "this")

    assert process.code == 0
    assert process.out.startswith("Copied **it**.")
    assert Path(process.out.splitlines()[-1].removeprefix("Attached: ")).read_text() == "seven"
    assert "coder: running mkdir" in process.err


async def test_a_failed_turn_exits_with_1(crew, model):
    model.script = lambda _: Fail(401)

    process = await crew.cli("chat", "Hello")

    assert (process.code, process.out.count("\n")) == (1, 1)


async def test_a_question_is_answered_by_the_next_command(crew, model):
    model.script = team(orchestrator=[call("ask_user", question="Which?", options=["Tea", "Coffee"]), relay])

    assert (await crew.cli("chat", "A drink")).out.split() == ["Which?", "-", "Tea", "-", "Coffee"]
    assert (await crew.cli("chat", "Tea")).out == "Tea\n"


async def test_run_can_open_the_chat_when_no_token_is_set(crew, model):
    model.script = echo

    process = await crew.cli(
        "run", "--or-chat", typed="One\n\nTwo\n", SLACK_BOT_TOKEN=None, SLACK_APP_TOKEN=None
    )

    assert (process.code, process.out) == (0, "You said: One\nYou said: Two\n")


async def test_ctrl_c_stops_the_turn(crew, model):
    model.script = held = Held("Too late.")
    process = crew.spawn("chat", "Hello")
    await eventually(lambda: held.calls)

    process.signal(signal.SIGINT)

    assert (await process.ended()).out == "Stopped.\n"
    held.release()


async def test_a_turn_that_was_killed_is_finished_first(crew, model):
    model.script = held = Held(echo)
    process = crew.spawn("chat", "One")
    await eventually(lambda: held.calls)
    assert "another terminal" in (await crew.cli("chat", "Hello")).err
    await process.kill()
    held.release()

    assert (await crew.cli("chat", "Two")).out == "You said: One\nYou said: Two\n"


async def test_a_model_cannot_send_the_terminal_commands(crew, model):
    model.script = lambda _: "\x1b]0;owned\x07Hello"

    assert (await crew.cli("chat", "Hello")).out == "]0;ownedHello\n"


async def test_a_terminal_with_no_model_asks_for_a_key_and_renders_markdown(crew, model):
    model.script = lambda _: "This is **bold**."
    env = {name: crew.env[name] for name in ("PATH", "HOME", "LANG", "THREADCREW_HOME")}
    env |= {"OPENROUTER_API_BASE": model.url, "TERM": "xterm"}
    ours, theirs = pty.openpty()
    screen = bytearray()
    asyncio.get_running_loop().add_reader(ours, lambda: screen.extend(os.read(ours, 4096)))
    ends = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "bot", "chat", env=env, cwd=crew.folder, start_new_session=True, **ends
    )
    try:
        for shown, typed in [
            ("OpenRouter API key", "sk-or-a-secret\n"),
            ("›", "Hello\n"),
            ("\x1b[1mbold", "quit\n"),
        ]:
            await eventually(lambda shown=shown: shown.encode() in screen, 120)
            os.write(ours, typed.encode())
        assert await process.wait() == 0
    finally:
        asyncio.get_running_loop().remove_reader(ours)
        os.close(ours)
        os.close(theirs)

    saved = crew.folder / ".env"
    assert "sk-or-a-secret" in saved.read_text()
    assert saved.stat().st_mode & 0o077 == 0
    assert b"sk-or-a-secret" not in screen
    assert model.requests[0].model == "anthropic/claude-sonnet-5"
