"""The manual's commands, examples and links."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from agents.catalogue import read_souls
from agents.definitions import read_definitions
from bot.cli import main
from bot.settings import load_settings
from tests.fakes.model import call

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
TUTORIAL, RECIPES = (ROOT / "docs/tutorial.md").read_text(), (ROOT / "docs/recipes.md").read_text()


def shell_commands(text):
    shell = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    return re.findall(r"^(?:\w+=\S+ )*threadcrew (?!init).*", shell, re.MULTILINE)


# The tutorial's commands build on each other, so only their names and options are checked.
COMMANDS = shell_commands(MANUAL.replace(TUTORIAL, ""))
MENTIONS = {
    *re.findall(r"`(?:\.venv/bin/)?threadcrew ([^`]+)`", MANUAL),
    *(command.removeprefix("threadcrew ") for command in shell_commands(TUTORIAL)),
}


@pytest.mark.parametrize("command", COMMANDS)
async def test_each_command_in_a_shell_example_runs(crew, model, command):
    before, _, after = command.partition("threadcrew ")
    env = {name: ROOT / path for name, path in (word.split("=") for word in before.split())}
    arguments = shlex.split(after, comments=True)
    if arguments[0] == "forget":
        await crew.start()
        await crew.ask("Hello")
        [(thread, person)] = crew.sql("SELECT thread, author FROM crew_messages")
        arguments[-1] = thread[:12] if "--thread" in arguments else person
    if "ollama:" in command:
        # Its package loads the certificates when it is imported, and refuses the rig's empty file.
        env |= {"OLLAMA_BASE_URL": model.url, "SSL_CERT_FILE": None}
    model.script = lambda r: (
        call("forecast", task="Lisbon") if "forecast" in r.tools and not r.results else "OK"
    )

    process = await crew.spawn(*arguments, typed="y\n", **env).ended(500)

    assert process.code == 0, process.err
    assert process.out


@pytest.mark.parametrize("mention", sorted(MENTIONS))
def test_each_command_in_the_text_exists_with_its_options(mention):
    command, words = main, mention.split()
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        command = command.commands[words.pop(0)]

    options = {"--help", *(option for parameter in command.params for option in parameter.opts)}
    assert {word for word in words if word.startswith("--")} <= options


def test_each_soul_and_each_piece_of_front_matter_loads(tmp_path):
    souls = re.findall(r"```markdown\n(---\ndescription:.*?)```", MANUAL, re.DOTALL)
    souls += [
        f"---\ndescription: A.\n{keys}---\nB." for keys in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
    ]
    assert len(souls) > 5
    members = dict.fromkeys(["weather", "maths", "newsroom", "council"], "---\ndescription: A.\n---\nB.")
    for name, text in {**members, **{f"example-{n}": soul for n, soul in enumerate(souls)}}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "SOUL.md").write_text(text)

    assert sum(name.startswith("example") for name in read_souls(tmp_path)) == len(souls)


def test_the_files_of_the_tutorial_and_the_recipes_load(tmp_path, monkeypatch):
    for name, text in re.findall(r"`([\w/.-]+)`:\n\n```\w+\n(.*?)```", TUTORIAL + RECIPES, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / ".env").write_text(re.search(r"```dotenv\n(.*?)```", RECIPES, re.DOTALL)[1])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})

    config = load_settings().team
    found = read_definitions(config)

    assert not found.problems.warnings
    assert runpy.run_path("souls/shipping/tools.py")["shipping_cost"](3) == 8.1 and "shipping" in found.souls
    assert set(found.channel_rules("C024BE91L").bots) == {"B07MONITOR"}
    assert found.lead_of("C05HELP42").name == "helpdesk"
    assert list(config.repos.names) == ["acme/shop"]
    assert list(found.souls["tickets"].mcp) == ["tracker"]


def test_the_messages_that_troubleshooting_quotes_are_the_programs():
    source = "\n".join(path.read_text() for top in ("bot", "agents") for path in (ROOT / top).rglob("*.py"))
    quoted = re.findall(r'"([^"]+)"', (ROOT / "docs/troubleshooting.md").read_text())
    pieces = [" ".join(piece.split()) for message in quoted for piece in message.split("…")]

    assert len(pieces) > 15
    assert [piece for piece in pieces if piece not in source] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings)], (
            target
        )
