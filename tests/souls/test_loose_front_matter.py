"""Files from other tools that are not quite YAML, or not quite our entries."""

from tests.souls.test_other_tools import load

SUBAGENT = """---
name: tester
description: Use this agent for tests. Examples:

<example>
Context: The user wrote a function.
user: "Test it"
</example>
- <example>
Context: It fails.
</example>
tools: Read, Grep
---
Test.
"""


def test_a_description_goes_on_through_its_examples(folder):
    folder.write("tester/SOUL.md", SUBAGENT)

    soul, _ = load(folder)

    assert soul.description.endswith('"Test it" </example> - <example> Context: It fails. </example>')
    assert soul.tools == ("read_file", "grep")


def test_a_skills_other_keys_need_not_be_yaml(folder):
    folder.soul("tester")
    keys = "argument-hint: [file] [format]\nallowed-tools:\n- Bash(git: *)\ndescription: >\n  Reads: a PDF.\nx: a: b"
    folder.write("tester/skills/pdf/SKILL.md", f"---\n{keys}\n---\nRead it.")

    assert load(folder)[0].skills["pdf"].description == "Reads: a PDF."


def test_mcp_remote_fills_in_its_own_header(folder):
    words = '["npx", "mcp-remote", "${HOST}", "--header", "Authorization:${AUTH}"]'
    entry = f'{{"type": "local", "command": {words}, "environment": {{"AUTH": "Bearer ${{KEY}}"}}}}'
    folder.soul("tester", f'mcp: {{"docs": {entry}}}')

    server = load(folder)[0].mcp["docs"].filled_in({"HOST": "https://example.com", "KEY": "abc"})

    assert server.argv == ["npx", "mcp-remote", "https://example.com", "--header", "Authorization:${AUTH}"]
    assert server.env == {"AUTH": "Bearer abc"}
