"""The workspace files that a command names, and those that they name in turn: the code of a receipt."""

import posixpath
import re
import shlex
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from fnmatch import filter as matching
from itertools import islice, pairwise
from pathlib import Path

MAX_FILES = 40
MAX_FILE_BYTES = 100_000
MAX_TOTAL_BYTES = 400_000
MAX_GLOBS = 20

WORD = re.compile(r"[\w./+@*?-]+")
IMPORT = re.compile(r"\b(?:import|require|mod|java|make)\b|\s-m\s")
MODULE_ENDINGS = (".py", "/__init__.py", "/__main__.py", ".js", ".ts", ".rs", ".java", ".c", ".cpp")
PROSE = (".md", ".txt", ".csv", ".tsv", ".log")
"""A file that these mention did not run."""
IMPLICIT_FILES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "cmake": ("CMakeLists.txt",),
    "npm": ("package.json",),
    "cargo": ("Cargo.toml", "src/main.rs", "src/lib.rs"),
    "go": ("go.mod", "*.go"),
    "pytest": ("conftest.py", "*/conftest.py"),
}
TESTS = ("test*.py", "*/test*.py", "*_test.py")
RUNS_TESTS = re.compile(
    r"(?m)(?:^|[\s;&|(/])(?:pytest|unittest|tox|nox|jest|vitest|mocha|ctest|rspec|phpunit|node --test"
    r"|(?:npm|pnpm|yarn)(?: run)? test|(?:go|cargo|make|mvn|gradlew?|manage\.py) test)(?![\w./])"
)
SOURCE_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|cs|[ch](?:pp)?|cc)$")


def find_referenced_code(
    command: str, root: Path, paths: Collection[str], changed: Iterable[str] = ()
) -> dict[str, str]:
    """Return the text of each file, nearest to the command first. `paths` lists the plain files under `root`.

    `changed` are a repository's changed files. Its whole suite reaches too many files to follow, so a test
    runner counts as running those that are source code.
    """
    words = WORD.findall(command)
    with suppress(ValueError):
        words += shlex.split(command[:4096])
    entered = [_join("", folder) for cd, folder in pairwise(words) if cd in ("cd", "-C")]
    folders = [*islice(dict.fromkeys(entered), 5), ""]
    named = [*_named_paths(command, words, folders, paths), *_implied_paths(words, folders, paths)]
    if RUNS_TESTS.search(command):
        named[:0] = sorted(path for path in changed if path in paths and SOURCE_FILE.search(path))
    queue, seen, room = deque(dict.fromkeys(named)), set(named), MAX_TOTAL_BYTES
    code: dict[str, str] = {}
    while queue and len(code) < MAX_FILES:
        path = queue.popleft()
        text = _text(root / path, min(room, MAX_FILE_BYTES))
        if text is None:
            continue
        code[path] = text
        room -= len(text.encode())
        if path.endswith(PROSE) and not path.endswith("CMakeLists.txt"):
            continue
        words, near = WORD.findall(text), [posixpath.dirname(path), *folders]
        is_script = path.endswith((".sh", "akefile", "package.json"))
        for other in [
            *_named_paths(text, words, near, paths),
            *(_implied_paths(words, near, paths) if is_script else ()),
        ]:
            if other not in seen:
                seen.add(other)
                queue.append(other)
    return code


def _named_paths(text: str, words: list[str], folders: list[str], paths: Collection[str]) -> Iterator[str]:
    names = list(dict.fromkeys(words))
    names += [name[:-2] + ending for name in names if name.endswith(".o") for ending in (".c", ".cpp", ".cc")]
    names += [module + ending for module in dict.fromkeys(_modules(text)) for ending in MODULE_ENDINGS]
    for name in names:
        yield from islice((path for folder in folders if (path := _join(folder, name)) in paths), 1)


def _modules(text: str) -> Iterator[str]:
    for line in filter(IMPORT.search, text.splitlines()):
        words = WORD.findall(line)[:30]
        modules = [word if "/" in word else word.strip(".").replace(".", "/") for word in words]
        yield from modules
        yield from (module.partition("/")[0] for module in modules)
        if words[0] == "from" and len(modules) > 3:
            yield from (posixpath.join(modules[1], name) for name in modules[3:])


def _implied_paths(words: list[str], folders: list[str], paths: Collection[str]) -> Iterator[str]:
    """Yield the files that a shell pattern matches, or that a build tool or test runner finds by itself."""
    programs = {posixpath.basename(word) for word in words}
    patterns = [word for word in dict.fromkeys(words) if "*" in word and "." in word][:MAX_GLOBS]
    yield from (path for path, depth in _matches(patterns, folders, paths) if path.count("/") == depth)
    implied = [name for program, names in IMPLICIT_FILES.items() if program in programs for name in names]
    if programs & {"pytest", "unittest"}:
        runner = min(n for n, word in enumerate(words) if word.endswith(("pytest", "unittest")))
        targets = [_join(folder, word) for word in words[runner + 1 :][:10] for folder in folders]
        tests = [target for target in targets if "test" in target]
        if not any(test in paths or f"{test}.py" in paths for test in tests):
            listed = "\0" + "\0".join(paths)
            chosen = [target for target in targets if f"\0{target}/" in listed]
            yield from (path for path, _ in _matches(TESTS, chosen or folders[:1], paths))
    yield from (path for path, _ in _matches(implied, folders, paths))


def _matches(
    patterns: Iterable[str], folders: list[str], paths: Collection[str]
) -> Iterator[tuple[str, int]]:
    for pattern in dict.fromkeys(_join(folder, pattern) for pattern in patterns for folder in folders):
        # In a repository, looking for a plain part first is many times quicker than matching every path.
        last_name = posixpath.basename(pattern)
        plain = "" if "[" in pattern else max(re.split(r"[*?]", last_name), key=len)
        likely = [path for path in paths if plain in path]
        yield from ((path, pattern.count("/")) for path in sorted(matching(likely, pattern)))


def _join(folder: str, name: str) -> str:
    return (
        posixpath.normpath(posixpath.join("/workspace", folder, name)).removeprefix("/workspace").lstrip("/")
    )


def _text(path: Path, limit: int) -> str | None:
    if path.stat().st_size <= limit:
        with suppress(UnicodeDecodeError):
            text = path.read_text("utf-8-sig")
            return None if "\0" in text else text
    return None
