import pytest

from agents.catalogue import read_souls
from agents.tools.skills import skill_tool

SKILL = (
    "---\nname: triage\ndescription: Sorts bugs.\nlicense: MIT\nmetadata: {v: 1}\n---\nAsk for the version.\n"
)


@pytest.fixture
def tool(folder):
    folder.soul("tester")
    skill = folder.write("tester/skills/triage/SKILL.md", SKILL).parent
    folder.write("tester/skills/triage/references/levels.md", "P0 is an outage.")
    folder.write("tester/skills/triage/.env", "hidden")
    (skill / "link").symlink_to(folder.write("tester/private.txt", "hidden"))
    return skill_tool(folder.load()["tester"])


async def test_a_skill_is_one_line_until_it_is_loaded(tool):
    assert tool.description.endswith("\n- triage: Sorts bugs.")
    assert await tool.ainvoke({"name": "triage"}) == (
        "Ask for the version.\n\nFiles of this skill: references/levels.md"
    )
    assert await tool.ainvoke({"name": "triage", "file": "references/levels.md"}) == "P0 is an outage."
    assert "did you mean `triage`?" in await tool.ainvoke({"name": "triag"})


@pytest.mark.parametrize(
    "file", ["../../private.txt", "{}/tester/private.txt", "link", ".env", "references", "\0"]
)
async def test_only_the_skills_own_files_can_be_read(tool, folder, file):
    assert (await tool.ainvoke({"name": "triage", "file": file.format(folder.path)})).startswith(
        "unknown file"
    )


def test_a_soul_without_skills_has_no_such_tool(folder):
    folder.soul("tester")
    assert skill_tool(folder.load()["tester"]) is None


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("triage/skill.md", SKILL, "exactly SKILL.md"),
        ("triage/SKILL.md", SKILL.replace("Sorts bugs.", ""), "`description` is missing"),
        ("triage/SKILL.md", SKILL.replace("Ask for the version.", ""), "the body is missing"),
    ],
)
def test_checking_reports_a_bad_skill(folder, name, content, message):
    folder.soul("tester")
    folder.write(f"tester/skills/{name}", content)
    [problem] = folder.problems()
    assert problem.startswith(f"tester/skills/{name}:")
    assert message in problem


async def test_the_researcher_comes_with_skills(tmp_path):
    tool = skill_tool(read_souls(tmp_path)["researcher"])
    assert "Percent or points?" in await tool.ainvoke({"name": "check-a-claim", "file": "figures.md"})
