import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.catalogue import read_souls
from agents.seam import SetupError
from agents.souls.fields import KEYS
from agents.souls.roster import delegates, mermaid
from agents.souls.server import Server

ROOT = Path(__file__).parents[2]
CLEAN = "---\ndescription: Tests code\nmax_steps: 5\ntools: [execute, web_search]\n---\nYou test.\nWell.\n"
BOMB = "options:\n  a0: &a0 [x, x]\n" + "".join(
    f"  a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9)
)


def test_the_users_souls_override_and_add_to_the_built_in_ones(built_in, folder):
    built_in.soul("coder", "max_steps: 1")
    built_in.soul("researcher")
    folder.soul("coder", "max_steps: 2")
    folder.soul("tester")
    steps = {name: soul.max_steps for name, soul in folder.load().items()}
    assert steps == {"coder": 2, "researcher": 20, "tester": 20}


def test_the_built_in_folder_as_the_users_is_read_once(built_in, tmp_path):
    built_in.write("stray.md", "text")
    (tmp_path / "link").symlink_to(built_in.path)
    built_in.path = tmp_path / "link"
    assert len(built_in.problems()) == 1


def test_loading_ignores_a_souls_package_in_the_working_directory_and_imports_no_runtime(folder):
    folder.write("__init__.py", "")
    script = (
        f"import sys; sys.path.insert(1, {str(ROOT)!r}); from agents.souls import loader; print(loader.BUILT_IN);"
        "print([name for name in sys.modules if name.startswith(('langchain', 'langgraph', 'mcp'))])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=folder.path.parent, text=True)
    assert printed.splitlines() == [str(ROOT / "souls"), "[]"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        "\n" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace(": ", ":\xa0"),
        CLEAN.replace("max_steps", "Max-Steps").replace("description", "Description"),
        CLEAN.replace("[execute, web_search]", "execute, web_search"),
        CLEAN.replace("max_steps", "name: tester\nallow:\nmax_steps"),
        CLEAN.replace("Tests code", "Tests\n  code # what the lead reads"),
        CLEAN.replace("Tests code", ">\n  Tests\n  code"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(folder, text):
    folder.write("tester/SOUL.md", text)
    soul = folder.load()["tester"]
    assert (soul.description, soul.prompt) == ("Tests code", "You test.\nWell.")
    assert (soul.max_steps, soul.tools) == (5, ("execute", "web_search"))


@pytest.mark.parametrize("description", ["Tests: unit, e2e", "Answers in #help", "no", "[beta] 😀 *tests*"])
def test_a_description_needs_no_quotes(folder, description):
    folder.write("tester/SOUL.md", CLEAN.replace("Tests code", description))
    assert folder.load()["tester"].description == description


def test_numeric_ids_are_kept_digit_for_digit(folder):
    folder.soul("tester", "channels: 1234567890123456789\nallow: [0123, admins]")
    soul = folder.load()["tester"]
    assert (soul.channels, soul.allow) == (("1234567890123456789",), ("0123", "admins"))


GROUP = "pattern: debate\nmembers: [coder]\noptions:\n"


@pytest.mark.parametrize(
    ("keys", "line", "message"),
    [
        ("temprature: 1", 3, "unknown key `temprature`; did you mean `temperature`?"),
        ("tools:\n  - execute\n  - websearch", 5, "unknown tool `websearch`; did you mean `web_search`?"),
        ("model: opnai:gpt", 3, "unknown model provider `opnai`; did you mean `openai`?"),
        ("fallbacks: [gpt-5]", 3, "write `gpt-5` as provider:name"),
        ("pattern: debat\nmembers: [coder]", 3, "did you mean `debate`?"),
        ("pattern: debate\nmembers: [codr]", 4, "unknown member `codr`; did you mean `coder`?"),
        ("pattern: debate", 3, "needs `members`"),
        ("members: [coder]", 3, "needs a `pattern`"),
        (GROUP + "  rounds: 3", 6, "unknown debate option `rounds`; did you mean `max_rounds`?"),
        (GROUP + "  Max-Rounds: 0", 6, "`options.max_rounds` should be greater than or equal to 1"),
        (GROUP + "  judge: nobody", 6, "the judge must be a member"),
        ("tools: [tester]", 3, "cycle: tester -> tester"),
        ("max-steps: 1\nmax_steps: 2", 4, "`max_steps` is already set on line 3"),
        ("timeout: 5m", 3, "must be a number"),
        ("internal: maybe", 3, "must be true or false"),
        ("examples:\n  - Fix this: it fails", 4, "put it in quotes"),
        ("tools: [execute\nmax_steps: 3", 3, "close the bracket"),
        ("tools:\n\t- execute", 4, "not tabs"),
        ('mcp:\n  x:\n    command: "C:\\Users\\x.exe"', 5, "single quotes"),
        ('model: "\\U99999999"', 2, "single quotes"),
        ("allow: #admins", 3, "`#` starts a comment"),
        ("channels: '#general'", 3, "not `#general`: in Slack, click"),
        ("needs_approval: [execute]", 3, "`execute` is not one of its tools"),
        ("tools: execute\nadmin_only: exec", 4, "did you mean `execute`?"),
        ("mcp:\n  time: {command: x}\nadmin_only: now", 5, "`time__now`"),
        ("mcp:\n  time:\n    command: x\n    arg: [y]", 6, "unknown key `arg`; did you mean `args`?"),
        ("mcp:\n  time: {}", 4, "either `command` or `url`"),
        ("mcp:\n  time:\n    url: http://x/${KEY}", 4, "only in `env` and `headers`"),
        ("mcp:\n  coder: {command: x}", 4, "also the name of a soul"),
        pytest.param(BOMB, 4, "aliases expanded", id="alias bomb"),
        ("options: &a [*a]", 3, "aliases expanded"),
        pytest.param("tools: " + "[" * 5000, 3, "nested more than 10 deep", id="deep"),
        pytest.param("# " + "x" * 30_000, 1, "longer than 20,000", id="long"),
    ],
)
def test_a_mistake_is_reported_once_with_its_line(folder, keys, line, message):
    folder.soul("coder")
    folder.soul("tester", keys)
    [problem] = folder.problems()
    assert problem.startswith(f"tester/SOUL.md:{line}: ")
    assert message in problem


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tester/soul.md", CLEAN, "rename this file to exactly SOUL.md"),
        ("tester/SOUL.md.txt", CLEAN, "rename this file to exactly SOUL.md"),
        ("tester.md", CLEAN, "move it to"),
        ("tester/SOUL.md", CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("tester/SOUL.md", CLEAN.encode("utf-16-le"), "save it as UTF-8"),
        ("tester/SOUL.md", "You test.", "must begin with `---`"),
        ("tester/SOUL.md", "---\ndescription: x\nYou test.", "never closed"),
        ("tester/SOUL.md", "---\n---\nYou test.", "`description` is missing"),
        ("tester/SOUL.md", "---\ndescription: x\n---\n", "the body is missing"),
        pytest.param("tester/SOUL.md", CLEAN * 5000, "larger than", id="large"),
        ("My Tester/SOUL.md", CLEAN, "did you mean `my-tester`?"),
        ("execute/SOUL.md", CLEAN.replace("execute, ", ""), "the name of a built-in tool"),
    ],
)
def test_a_file_that_cannot_be_a_soul_says_why(folder, name, content, message):
    folder.write(name, content)
    [problem] = folder.problems()
    assert problem.startswith(f"{name}:")
    assert message in problem


def test_one_run_lists_every_problem(folder):
    folder.soul("a", "tools: [b, broken]\nchannels: C1\nmax_steps: many")
    folder.soul("b", "pattern: debate\nmembers: [a]\nchannels: C1")
    folder.write("broken/SOUL.md", "")
    problems = folder.problems()
    assert [problem.split(": ")[0] for problem in problems] == [
        *("a/SOUL.md:3", "a/SOUL.md:5", "b/SOUL.md:5", "broken/SOUL.md:1")
    ]
    assert "a -> b -> a" in problems[0]
    assert "`a` already leads channel C1" in problems[2]


WORDS = [
    *KEYS,
    "\n",
    "\n  ",
    ": ",
    ": ",
    "- ",
    *"[]{},'\"#?|\t\x07",
    "&a ",
    "*a",
    "!!set ",
    "debate",
    "coder",
    "1",
]


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(key=st.sampled_from(KEYS), words=st.lists(st.sampled_from(WORDS), max_size=8))
def test_any_front_matter_loads_or_gets_a_file_and_line(folder, key, words):
    folder.soul("tester", f"{key}: {''.join(words)}")
    with suppress(SetupError):
        assert list(folder.load()) == ["tester"]
        return
    assert all(re.match(r"tester/SOUL.md:\d+: ", problem) for problem in folder.problems())


def test_specialists_leaves_out_leads_internal_souls_and_whoever_leads_back(folder):
    folder.soul("orchestrator", "tools: specialists")
    folder.soul("planner", "tools: [specialists, coder]\nneeds_approval: [tester]\nadmin_only: specialists")
    folder.soul("boss", "pattern: debate\nmembers: [planner]")
    folder.soul("support", "channels: C1")
    folder.soul("hidden", "internal: true")
    folder.soul("coder")
    folder.soul("tester")
    souls = folder.load()
    assert delegates(souls["orchestrator"], souls) == ["boss", "coder", "planner", "tester"]
    assert delegates(souls["planner"], souls) == ["coder", "tester"]
    assert set(souls["planner"].admin_only) == {"specialists", "coder", "tester"}


def test_the_graph_shows_tools_and_members(folder):
    folder.soul("end")
    folder.soul("group", "pattern: debate\nmembers: [end]")
    folder.soul("orchestrator", "tools: [group, execute]")
    assert [line.strip() for line in mermaid(folder.load()).splitlines()] == [
        *(
            "flowchart TD",
            'n0["end"]',
            'n1[["group (debate)"]]',
            'n2["orchestrator"]',
            "n1 -.-> n0",
            "n2 --> n1",
        )
    ]


def test_the_manual_names_every_key_and_its_examples_load(tmp_path):
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("souls", "tools", "mcp"))
    assert [key for key in [*KEYS, *Server.model_fields] if f"| `{key}` |" not in manual] == []
    for name, content in re.findall(r"`souls/(\S+)`:\n\n```\w+\n(.*?)```", manual, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert read_souls(tmp_path).keys() >= {"tester", "clock", "shop", "researcher"}
