"""Which files a receipt holds as the code that ran."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.sandbox.referenced_code import find_referenced_code

FILES = {
    "main.py": "import json, shapes\nfrom pkg import deep\n# unused is not imported",
    "shapes.py": "",
    "unused.py": "",
    "pkg/__init__.py": "",
    "pkg/deep.py": "from .near import x",
    "pkg/near.py": "",
    "sort.cpp": '#include "sort.h"',
    "sort.h": "",
    "Makefile": "sort: sort.o\n\tg++ sort.o -o sort",
    "sort": "\0ELF",
    "tests/test_a.py": "import shapes",
    "tests/test_b.py": "",
    "sub/main.py": "",
    "my script.sh": "python unused.py",
    "notes.md": "see unused.py",
    "huge.py": "#" * 200_000,
}
MAIN = {"main.py", "shapes.py", "pkg/__init__.py", "pkg/deep.py", "pkg/near.py"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("workspace")
    for path, text in FILES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text)
    return root


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python main.py", MAIN),
        ("python3 /workspace/main.py|head", MAIN),
        ("python -m pkg.near", {"pkg/__init__.py", "pkg/near.py"}),
        ("python -c 'import shapes'", {"shapes.py"}),
        ("cd sub && python main.py", {"sub/main.py"}),
        ("g++ *.cpp -o sort && ./sort", {"sort.cpp", "sort.h"}),
        ("make", {"Makefile", "sort.cpp", "sort.h"}),
        ("pytest -q", {"tests/test_a.py", "tests/test_b.py", "shapes.py"}),
        ("python -m pytest tests/", {"tests/test_a.py", "tests/test_b.py", "shapes.py"}),
        ("pytest tests/test_b.py::test_one", {"tests/test_b.py"}),
        ("bash 'my script.sh'", {"my script.sh", "unused.py"}),
        ("wc notes.md huge.py", {"notes.md"}),
        ("echo unused", set()),
    ],
)
def test_a_command_reaches(root, command, expected):
    assert find_referenced_code(command, root, FILES) == {path: FILES[path] for path in expected}


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*FILES, "import", "from", "pytest", "cd", "-m", "*.", "..", "'", "\n"]) | st.text()
    )
)
def test_any_command_gives_only_true_texts_of_the_workspace(root, words):
    assert find_referenced_code(" ".join(words), root, FILES).items() <= FILES.items()
