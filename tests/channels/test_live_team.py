"""Edits between and during the turns of the real team, in this process."""

import json
import sys

import psutil

from agents.reload import custom_tools
from tests.fakes.model import call
from tests.souls import small_server

TOOLS = '''import itertools
_calls = itertools.count(1)
def price() -> str:
    """Give the price."""
    return f"{} {{next(_calls)}}"
'''


def instructions(team):
    return team.model.requests[-1].messages[0]["content"]


async def test_tools_run_again_only_when_edited_and_a_failed_import_keeps_the_old_ones(team, caplog):
    team.write("orchestrator/tools.py", TOOLS.format("old"))
    await team.start()

    async def price():
        await team.say("How much?", call("price"))
        return team.results[0]

    assert await price() == "old 1"
    team.soul("orchestrator", body="Be brief.")
    assert await price() == "old 2"

    team.write("orchestrator/tools.py", "import no_such_package\n" + TOOLS.format("new"))
    team.soul("orchestrator", body="Be kind.")
    assert [await price(), await price()] == ["old 3", "old 4"]
    assert "Be kind." in instructions(team)
    assert caplog.text.count("tools.py:1: failed on import: ModuleNotFoundError") == 1

    team.write("orchestrator/tools.py", TOOLS.format("new"))
    assert await price() == "new 1"


async def test_a_slow_import_and_a_model_with_no_key_are_refused(team, caplog, monkeypatch):
    monkeypatch.setattr(custom_tools, "IMPORT_SECONDS", 0.01)
    await team.start()
    team.write("orchestrator/tools.py", "import time\ntime.sleep(1)\n" + TOOLS.format("new"))
    team.soul("orchestrator", "model: openrouter:some/model", "Be brief.")

    assert (await team.say("Hello")).text == "That is all."
    assert "Be brief." not in instructions(team)
    assert "price" not in team.model.requests[-1].tools
    assert "OPENROUTER_API_KEY" in caplog.text
    assert "its import did not end" in caplog.text


async def test_a_waiting_turn_keeps_its_soul_and_its_server_which_then_closes(team):
    def write(version):
        server = {"command": sys.executable, "args": [small_server.__file__], "env": {"VERSION": version}}
        team.soul("orchestrator", f"tools: ask_user\nmcp: {json.dumps({'small': server})}", version)

    write("first")
    await team.start()
    question = await team.say("Go", call("ask_user", question="Now?"), call("small__environment"))
    write("later")
    waiting, script = team.turn, team.model.script

    team.new_thread()
    await team.say("Go", call("small__environment"))
    later = json.loads(team.results[-1])
    await team._team.tidy()

    team.turn, team.model.script = waiting, script
    await team.reply(question, "Yes")
    first = json.loads(team.results[-1])
    assert (first["VERSION"], later["VERSION"]) == ("first", "later")
    assert "first" in instructions(team)

    team.soul("helper")
    await team.say("Go", call("small__environment"))
    await team._team.tidy()
    assert json.loads(team.results[-1])["pid"] == later["pid"]
    assert not psutil.pid_exists(first["pid"])


async def test_a_skills_script_runs_in_the_sandbox(team):
    team.write(
        "orchestrator/skills/add/SKILL.md", "---\ndescription: Adds.\n---\nRun {baseDir}/scripts/add.sh"
    )
    team.write("orchestrator/skills/add/scripts/add.sh", '#!/bin/sh\necho $((40 + $(cat "${0%/*}/../n")))\n')
    team.write("orchestrator/skills/add/n", "2")
    await team.start(sandbox=None)

    script = "/workspace/skills/add/scripts/add.sh"
    await team.say("Add", call("load_skill", name="add"), call("execute", command=script))

    assert team.results[0].startswith(f"Run {script}")
    assert team.results[1].startswith("42\n")
