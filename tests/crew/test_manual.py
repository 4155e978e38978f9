"""The manual's commands, examples and links."""

import re
import shlex
from pathlib import Path

import pytest

from agents.catalogue import read_souls
from bot.cli import main
from tests.fakes.model import call

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)
SHELL = "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL))
COMMANDS = re.findall(r"^(?:\w+=\S+ )*threadcrew (?!init).*", SHELL, re.MULTILINE)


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


@pytest.mark.parametrize("mention", sorted(set(re.findall(r"`(?:\.venv/bin/)?threadcrew ([^`]+)`", MANUAL))))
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings)], (
            target
        )
