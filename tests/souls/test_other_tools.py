"""Files in the shapes that Claude Code, Cursor and VS Code write."""

import pytest

from agents.catalogue import VOCABULARY
from agents.seam import SetupError
from agents.souls.loader import souls_from
from agents.souls.problems import Problems
from agents.souls.snapshot import Scan

URL = "https://docs.example.com/mcp"


def load(folder):
    """Give the tester, and the texts of the warnings."""
    scan, problems = Scan(), Problems()
    scan.add_souls(folder.path)
    souls = souls_from(scan.files, VOCABULARY, problems).souls
    problems.raise_any()
    return souls["tester"], [text for _, _, text in problems.warnings]


@pytest.mark.parametrize(
    "keys",
    [
        f'mcp:\n  docs: {{"type": "http", "url": "{URL}"}}',
        f'"mcpServers": {{\n  "Docs": {{"type": "streamable-http", "url": "{URL}", "description": "x"}}\n}}',
        f'mcp: {{"mcpServers": {{"docs": {{"serverUrl": "{URL}", "env": {{}}, "autoApprove": []}}}}}}',
        f'mcp: {{\n\t// "old": 1\n\t"servers": {{ // ours\n\t\t"docs": {{"url": "{URL}",}}\n\t}},\n\t"inputs": []\n}}',
        f"mcpServers:\n  - docs:\n      type: http\n      url: {URL}",
        f"mcp:\n  docs: {{url: '{URL}'}}\n  off: {{command: x, disabled: true}}\nneeds_approval: off",
    ],
)
def test_a_pasted_server_loads(folder, keys):
    folder.soul("tester", keys)
    soul, warnings = load(folder)
    assert {name: (server.url, server.transports) for name, server in soul.mcp.items()} == {
        "docs": (URL, ("http",))
    }
    assert warnings == []


def test_other_tools_variables_are_filled_in(folder):
    args = '["run", "-e", "PASS=${env:SHOP_PASS}", "${workspaceFolder}/a b", "${REGION:-eu}"]'
    folder.soul(
        "tester", f'mcp:\n  "My Shop": {{command: docker, args: {args}, env: {{K: "${{input:api-key}}"}}}}'
    )
    soul, [warning] = load(folder)

    server = soul.mcp["my-shop"].filled_in({"SHOP_PASS": "p", "API_KEY": "k"})
    assert server.argv == ["docker", "run", "-e", "PASS", f"{soul.folder}/a b", "eu"]
    assert server.env == {"K": "k", "PASS": "p"}
    assert "read from API_KEY" in warning
    with pytest.raises(SetupError, match="set API_KEY, SHOP_PASS"):
        soul.mcp["my-shop"].filled_in({})


@pytest.mark.parametrize(
    ("keys", "line", "message"),
    [
        ("mcpServers:\n  a:\n    command: x\n    disabledTools: [drop]", 6, "gets all of a server's tools"),
        ("mcpServers:\n  a:\n    type: ws\n    url: http://x", 5, "'stdio', 'http' or 'sse'"),
        ("mcpServers:\n  - github", 4, "is only a name"),
        ("mcp:\n  a: {command: x}\ndisallowedTools: mcp__a__drop", 5, "guard `a__drop`"),
    ],
)
def test_what_cannot_be_honoured_is_refused(folder, keys, line, message):
    folder.soul("tester", keys)
    [problem] = folder.problems()
    assert problem.startswith(f"tester/SOUL.md:{line}: ")
    assert message in problem


def test_a_subagent_loads(folder):
    folder.soul(
        "tester",
        "name: tester\ntools: Read, Edit, MultiEdit, Write, Bash(git diff:*), WebFetch, TodoWrite, mcp__jira__search\n"
        "disallowedTools: Write\nmodel: sonnet\ncolor: blue\nmaxTurns: 7\npermissionMode: plan",
    )
    soul, warnings = load(folder)

    assert soul.tools == ("read_file", "edit_file", "execute", "read_page")
    assert (soul.model, soul.max_steps) == (None, 7)
    named = ("`sonnet`", "`Bash(git diff:*)`", "`TodoWrite`", "`jira`", "`permissionmode`")
    assert [sum(word in warning for warning in warnings) for word in named] == [1] * len(warnings)


def test_a_description_may_have_indented_paragraphs(folder):
    folder.write(
        "tester/SOUL.md", "---\ndescription: Use it to: test.\n\n  <example>\n  user: hi\n---\nTest."
    )
    assert load(folder)[0].description == "Use it to: test. <example> user: hi"


def test_a_function_named_like_one_of_claude_codes_tools_keeps_its_guard(folder):
    folder.soul("tester", "needs_approval: Write")
    folder.write("tester/tools.py", 'def Write() -> str:\n    """Write."""\n')
    assert load(folder)[0].needs_approval == ("Write",)


def test_a_skill_outside_the_formats_limits_warns_and_loads(folder):
    folder.soul("tester")
    folder.write(
        "tester/skills/pdf/SKILL.md", f"---\nname: PDF Tools\ndescription: {'x' * 1083}\n---\nRead it."
    )
    soul, warnings = load(folder)
    assert list(soul.skills) == ["pdf"]
    assert "write `name: pdf`" in warnings[0]
    assert "1,083 characters" in warnings[1]
