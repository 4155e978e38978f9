import os
import pty
import subprocess
import sys

import pytest
from dotenv import dotenv_values

from bot.platforms.discord.invite import invite_link
from bot.platforms.slack.manifest import manifest_link
from tests.fakes.discord import FakeDiscord

KEY = "sk-or-the-routers-key"


@pytest.fixture
def init(crew):
    crew.env = {name: crew.env[name] for name in ("PATH", "HOME", "LANG")}

    async def answering(*answers, **env):
        return await crew.cli("init", typed="".join(f"{answer}\n" for answer in answers), **env)

    return answering


@pytest.fixture
def env_file(crew):
    return crew.folder / ".env"


async def test_it_prints_both_links_and_writes_a_private_file(init, env_file):
    done = await init(KEY, "y", "xapp-app", "xoxb-bot", "y", FakeDiscord.token, "y", "tvly-search")

    assert done.code == 0, done.err
    assert manifest_link() in done.out
    assert invite_link(FakeDiscord.token) in done.out
    assert dotenv_values(env_file) == {
        "OPENROUTER_API_KEY": KEY,
        "SLACK_APP_TOKEN": "xapp-app",
        "SLACK_BOT_TOKEN": "xoxb-bot",
        "DISCORD_BOT_TOKEN": FakeDiscord.token,
        "TAVILY_API_KEY": "tvly-search",
    }
    assert env_file.stat().st_mode & 0o777 == 0o600


async def test_what_it_wrote_is_enough_for_a_first_answer(init, crew, model):
    await init("", "OpenAI", "localhost", model.url, "", "my model", "openai:scripted", "n", "n", "n")

    assert (await crew.cli("chat", "Hello")).out == "OK\n"
    assert model.requests[0].model == "scripted"


async def test_a_wrong_token_is_asked_for_again_and_never_repeated(init, env_file):
    done = await init(
        "“curly”", KEY, "y", "xoxb-swapped", "xapp-app", " xoxb-bot ", "y", "1234", FakeDiscord.token, "n"
    )

    assert all(hint in done.err for hint in ("curly quotes", "starts with xapp-", "three parts"))
    assert "xoxb-swapped" not in done.out + done.err
    assert dotenv_values(env_file)["SLACK_BOT_TOKEN"] == "xoxb-bot"


async def test_a_key_of_the_wrong_form_is_refused(init, env_file):
    anthropic = "sk-ant-the-makers-key"
    done = await init(
        *("1", "sk-or-", anthropic, "", "anthropic", KEY, anthropic), *("n", "n", "y", "y", "tvly-search")
    )

    hints = ("start with sk-or-", "not a whole key", "key for Anthropic", "key for OpenRouter", "with tvly-")
    assert [hint for hint in hints if hint not in done.err] == []
    assert {name: key for name, key in dotenv_values(env_file).items() if name.endswith("_KEY")} == {
        "ANTHROPIC_API_KEY": anthropic,
        "TAVILY_API_KEY": "tvly-search",
    }


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
async def test_a_second_run_changes_only_what_was_answered(init, env_file, start, newline):
    lines = ["TAVILY_API_KEY=tvly-old", "# Café", f"OPENROUTER_API_KEY={KEY}", "OURS='a b'"]
    env_file.write_bytes((start + newline.join(lines)).encode())
    before = env_file.read_bytes()

    assert (await init("", "", "", "")).code == 0
    assert env_file.read_bytes() == before

    await init("n", "n", "n", "y", "tvly-new")
    assert env_file.read_text("utf-8-sig").splitlines() == ["TAVILY_API_KEY='tvly-new'", *lines[1:]]


async def test_a_new_provider_inherits_neither_the_old_model_nor_the_old_key(init, env_file, model):
    env_file.write_text("THREADCREW_MODEL=openai:old\nOPENAI_API_KEY=sk-for-the-old-server\n")

    await init("y", "", "openai", model.url, "", "new", "n", "n", "n")
    assert not dotenv_values(env_file)["OPENAI_API_KEY"]

    await init("y", KEY, "n", "n", "n")
    assert dotenv_values(env_file)["THREADCREW_MODEL"].startswith("openrouter:")


async def test_leaving_halfway_keeps_the_finished_parts_only(init, env_file):
    left = await init(KEY, "y", "xapp-app")

    assert left.code == 1
    assert dotenv_values(env_file) == {"OPENROUTER_API_KEY": KEY}


async def test_it_says_when_the_shell_overrides_the_file(init):
    done = await init(KEY, "n", "n", "y", "tvly-new", TAVILY_API_KEY="tvly-exported")

    assert "TAVILY_API_KEY is also set in your shell" in done.out


def test_a_key_typed_at_a_terminal_is_not_echoed(tmp_path):
    screen, terminal = pty.openpty()
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command = [sys.executable, "-m", "bot", "init"]
    with subprocess.Popen(command, cwd=tmp_path, env={}, start_new_session=True, **ends) as process:
        os.close(terminal)
        shown = b""
        try:
            while b"another provider" not in shown:
                shown += os.read(screen, 1024)
            os.write(screen, f"{KEY}\n".encode())
            while b"Slack" not in shown:
                shown += os.read(screen, 1024)
        finally:
            process.kill()
            os.close(screen)

    assert KEY.encode() not in shown
    assert dotenv_values(tmp_path / ".env") == {"OPENROUTER_API_KEY": KEY}
