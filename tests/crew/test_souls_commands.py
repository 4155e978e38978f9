import shutil
import subprocess
import sys

import pytest

from agents.catalogue import read_souls
from agents.patterns import OPTIONS
from agents.souls.loader import BUILT_IN
from tests.fakes.model import call
from tests.patterns.scripts import EXAMPLES, PASS, collect, plan, search, split, step

NO_MODEL = {"THREADCREW_MODEL": None, "OPENAI_BASE_URL": None, "OPENAI_API_KEY": None}
HEAVY = {"langgraph", "langchain_core", "deepagents", "discord", "slack_sdk", "openai", "aiohttp"}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("pattern", [None, *OPTIONS])
async def test_a_new_soul_works_as_it_is_written(crew, model, tavily, pattern):
    def script(request):
        if "helper" in request.tools:
            return call("helper", task="Help", handoff=True)
        if request.system.startswith("You collect"):
            return collect(request)
        forms = {
            "NextStep": step("finish" if "Results so far" in request.asked else "helper-maker"),
            "Route": call("Route", member="helper-quick"),
            "Split": split("One part"),
            "Plan": plan("Norway"),
            "Verdict": PASS,
        }
        return next((forms[tool] for tool in request.tools if tool in forms), "The work is done.")

    model.script, tavily.script = script, search
    made = await crew.cli("souls", "new", "helper", *(["--pattern", pattern] if pattern else []), **NO_MODEL)
    assert str(crew.folder / "souls/helper/SOUL.md") in made.out.splitlines()
    assert read_souls(crew.folder / "souls")["helper"].pattern == pattern

    talk = await crew.cli(
        "chat", typed="Do it\n" + "Approve\n" * (pattern == "report"), THREADCREW_SANDBOX="none"
    )

    assert "The work is done." in talk.out


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        (["desk-editor"], "is there already"),
        (["desk", "--pattern", "relay"], "desk-editor is there already"),
        (["coder", "--pattern", "relay"], "is a built-in soul"),
        (["My Tester"], "did you mean `my-tester`?"),
        (["../outside"], "not a valid name"),
        (["execute"], "the name of a built-in tool"),
        (["x" * 39, "--pattern", "relay"], "too long a name"),
        (["team", "--pattern", "supervsor"], "did you mean `supervisor`?"),
    ],
)
async def test_new_says_what_is_wrong_and_writes_nothing(crew, arguments, fault):
    crew.soul("desk-editor", "---\ndescription: Mine.\n---\nMy own words.")
    before = files_in(crew.folder / "souls")

    refused = await crew.cli("souls", "new", *arguments)

    assert refused.code == 1
    assert fault in refused.err
    assert files_in(crew.folder / "souls") == before


async def test_new_with_a_built_in_name_gives_a_copy_to_edit(crew):
    await crew.cli("souls", "new", "researcher")

    assert (crew.folder / "souls/researcher/skills/check-a-claim/SKILL.md").is_file()
    assert "researcher (yours)" in (await crew.cli("souls", "list")).out


@pytest.mark.parametrize("runs_from_the_clone", [True, False])
async def test_in_a_clone_only_an_added_soul_is_yours(crew, runs_from_the_clone):
    shutil.copytree(BUILT_IN, crew.folder / "souls")
    (crew.folder / "agents/souls").mkdir(parents=True)
    if runs_from_the_clone:
        crew.constants["agents.souls.loader.BUILT_IN"] = crew.folder / "souls"
    crew.soul("tester", "---\ndescription: Tests.\n---\nTest.")

    listed = (await crew.cli("souls", "list")).out.splitlines()

    assert [line for line in listed if "(yours" in line] == ["tester (yours)"]
    assert "coder (built-in)" in listed
    assert "1 of them yours" in (await crew.cli("souls", "check")).out


async def test_list_and_graph_show_the_team(crew):
    crew.env["THREADCREW_SOULS"] = EXAMPLES / "router"

    listed = (await crew.cli("souls", "list", **NO_MODEL)).out
    graph = (await crew.cli("souls", "graph", **NO_MODEL)).out

    assert (
        "office (yours)\n  Writes announcements, and weighs decisions.\n  router: newsroom, council\n"
        in listed
    )
    assert "coder (built-in)" in listed
    assert graph.startswith("flowchart TD\n")
    assert '[["council (debate)"]]' in graph


async def test_check_needs_no_model_and_names_the_file_the_line_and_the_nearest_word(crew):
    assert (await crew.cli("souls", "check", **NO_MODEL)).code == 0
    crew.soul("team", "---\ndescription: Builds.\npattern: relay\nmembers: [codr]\n---")

    checked = await crew.cli("souls", "check", **NO_MODEL)

    assert checked.code == 1
    assert checked.err.endswith("team/SOUL.md:4: unknown member `codr`; did you mean `coder`?\n")


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [(["--help"], {*HEAVY, "pydantic"}), (["souls", "check"], HEAVY)]
)
def test_help_and_check_import_nothing_heavy(tmp_path, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "bot", *arguments]
    env = {"PYTHONPATH": str(EXAMPLES.parent), "HOME": str(tmp_path)}
    ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=True)

    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "click" in imported
    assert not imported & unwanted
