import pytest

from agents.catalogue import read_souls
from agents.seam import SetupError


@pytest.mark.parametrize(
    ("keys", "line", "fault"),
    [
        ("router\noptions:\n  fallback: codr", 6, "unknown member `codr`; did you mean `coder`?"),
        (
            "router\noptions:\n  keywords:\n    codr: [bug]",
            7,
            "`options.keywords.codr`: unknown member `codr`",
        ),
        ("router\noptions:\n  keywords:\n    coder: ['']", 7, "at least 1 character"),
        ("workers\noptions:\n  max_paralel: 2", 6, "did you mean `max_parallel`?"),
        ("workers\noptions:\n  max_parallel: 0", 6, "greater than or equal to 1"),
        ("debate", 3, "at least three members"),
        ("report", 3, "five members, in this order: planner, collector"),
        ("report\noptions:\n  max_revisions: 4", 6, "less than or equal to 3"),
        ("supervisor\ntools: [execute]", 5, "`tools` does nothing in a supervisor group"),
        ("supervisor\nneeds_approval: [coder]", 5, "`needs_approval` does nothing"),
        ("relay\nmodel: openai:small", 5, "`model` does nothing in a relay group"),
        ("router\nmax_steps: 3", 5, "`max_steps` does nothing"),
    ],
)
def test_a_fault_in_a_group_is_named_with_its_line(tmp_path, keys, line, fault):
    path = tmp_path / "group/SOUL.md"
    path.parent.mkdir()
    path.write_text(f"---\ndescription: Helps.\nmembers: [coder, researcher]\npattern: {keys}\n---\n")

    with pytest.raises(SetupError) as raised:
        read_souls(tmp_path)

    assert any(
        text.startswith(f"{path}:{line}: ") and fault in text for text in str(raised.value).splitlines()
    )


def test_a_tools_file_beside_a_group_is_a_fault(tmp_path):
    (tmp_path / "group").mkdir()
    (tmp_path / "group/SOUL.md").write_text(
        "---\ndescription: Helps.\nmembers: [coder]\npattern: relay\n---\n"
    )
    (tmp_path / "group/tools.py").touch()

    with pytest.raises(SetupError, match="beside this file does nothing"):
        read_souls(tmp_path)
