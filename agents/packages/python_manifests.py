"""Reads what a Python project needs to run and to be tested, and where its own code lies."""

import ast
import configparser
import posixpath
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from agents.packages.declarations import MAX_LOCK_MB, Declarations, Manifests
from agents.packages.requirements_files import read_requirements, usual_files
from agents.packages.virtualenv import Project
from agents.sandbox.threads import in_thread

TEST_GROUPS = ("test", "tests", "testing", "dev", "development")
NAME_AND_EXTRAS = re.compile(r"\s*([\w.-]+)\s*(?:\[([^\]]*)\])?")
UNKNOWN_VERSION = "0+unknown"
VERSION_FILES = (
    ("setuptools_scm", "version_file"),
    ("setuptools_scm", "write_to"),
    ("hatch", "build", "hooks", "vcs", "version-file"),
)
"""Where `[tool]` names a module that the build writes."""


@dataclass
class Metadata:
    """What the project's manifests say between them."""

    name: str = ""
    version: str = ""
    needs: list[str] = field(default_factory=list)
    test_needs: list[str] = field(default_factory=list)
    extras: dict[str, list[str]] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    entry_points: dict[str, dict[str, str]] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    """Requirements files that it names."""
    version_files: list[str] = field(default_factory=list)
    elsewhere: set[str] = field(default_factory=set)
    """Packages that it takes from git, a path or a URL. The index's package of that name may be a stranger's."""


async def read_python_manifests(manifests: Manifests, found: Declarations) -> None:
    metadata = Metadata()
    for path, reader in (
        ("setup.py", _read_setup_py),
        ("setup.cfg", _read_setup_cfg),
        ("pyproject.toml", _read_pyproject),
    ):
        if path in manifests.paths:
            with found.reading(path):
                await in_thread(reader, await manifests.text(path), metadata)
    files = [path for path in metadata.files if path in manifests.paths] + usual_files(manifests.paths)
    listed = Declarations(locked=found.locked, skipped=found.skipped)
    extras = await read_requirements(list(dict.fromkeys(files)), manifests, listed)
    with found.reading("The list of dependencies"):
        _add_needs(metadata, [*map(str, listed.requests)], extras, found)
    for path in ("poetry.lock", "uv.lock"):
        if path in manifests.paths:
            with found.reading(path):
                await in_thread(_read_lock, await manifests.text(path, MAX_LOCK_MB), found)
    if any(path.endswith(".py") for path in manifests.paths):
        with found.reading("The project's description"):
            found.project = _project(metadata, manifests)


def _add_needs(metadata: Metadata, listed: list[str], extras: set[str], found: Declarations) -> None:
    groups: dict[str, list[str]] = {canonicalize_name(name): needs for name, needs in metadata.extras.items()}
    queue = [*metadata.needs, *listed]
    for name in [*sorted(extras), *TEST_GROUPS]:
        queue += groups.pop(canonicalize_name(name), [])
    queue += metadata.test_needs
    for text in queue:
        match = NAME_AND_EXTRAS.match(text)
        name = canonicalize_name(match[1]) if match else ""
        if match and name == canonicalize_name(metadata.name):
            for extra in re.findall(r"[\w.-]+", match[2] or ""):
                queue += groups.pop(canonicalize_name(extra), [])
        elif name in metadata.elsewhere:
            found.skipped.append(f"{name} comes from git, a path or a URL, which is refused.")
        else:
            found.add(text)


def _read_pyproject(text: str, metadata: Metadata) -> None:
    document = tomllib.loads(text)
    project, tool = document.get("project", {}), document.get("tool", {})
    _read_poetry(tool.get("poetry", {}), metadata)
    metadata.name = project.get("name", metadata.name)
    metadata.version = project.get("version", metadata.version)
    metadata.needs += _texts(project.get("dependencies", []))
    metadata.extras |= {name: _texts(one) for name, one in project.get("optional-dependencies", {}).items()}
    metadata.entry_points |= project.get("entry-points", {})
    metadata.entry_points.setdefault("console_scripts", {}).update(project.get("scripts", {}))
    groups = {canonicalize_name(name): one for name, one in document.get("dependency-groups", {}).items()}
    names = list(TEST_GROUPS)
    for name in names:
        for item in groups.pop(canonicalize_name(name), []):
            if isinstance(item, str):
                metadata.test_needs.append(item)
            else:
                names.append(item["include-group"])
    metadata.test_needs += _texts(_at(tool, "uv", "dev-dependencies") or [])
    for name, source in (_at(tool, "uv", "sources") or {}).items():
        if isinstance(source, dict) and "index" not in source:
            metadata.elsewhere.add(canonicalize_name(name))
    metadata.files += _texts(_at(tool, "setuptools", "dynamic", "dependencies", "file") or [])
    metadata.sources += _texts(_at(tool, "setuptools", "package-dir", "") or [])
    metadata.sources += _texts(_at(tool, "setuptools", "packages", "find", "where") or [])
    metadata.sources += _texts(_at(tool, "maturin", "python-source") or [])
    metadata.version_files += [path for keys in VERSION_FILES for path in _texts(_at(tool, *keys) or [])]
    packages = _texts(_at(tool, "hatch", "build", "targets", "wheel", "packages") or [])
    metadata.sources += [posixpath.dirname(package.rstrip("/")) for package in packages]


def _read_poetry(poetry: Mapping[str, Any], metadata: Metadata) -> None:
    metadata.name = poetry.get("name", metadata.name)
    metadata.version = poetry.get("version", metadata.version)
    metadata.sources += [package["from"] for package in poetry.get("packages", []) if "from" in package]
    metadata.entry_points.setdefault("console_scripts", {}).update(poetry.get("scripts", {}))
    tables = [
        (metadata.needs, poetry.get("dependencies")),
        (metadata.test_needs, poetry.get("dev-dependencies")),
    ]
    tables += [(metadata.test_needs, _at(poetry, "group", name, "dependencies")) for name in TEST_GROUPS]
    for needs, table in tables:
        for name, value in (table or {}).items():
            # A list has a constraint for each version of Python, and pip finds the one that suits.
            options = (
                {"version": value} if isinstance(value, str) else {} if isinstance(value, list) else value
            )
            if options.keys() & {"git", "path", "url"}:
                metadata.elsewhere.add(canonicalize_name(name))
            if name != "python" and not options.get("optional"):
                extras = f"[{','.join(options['extras'])}]" if options.get("extras") else ""
                marker = f"; {options['markers']}" if "markers" in options else ""
                needs.append(name + extras + poetry_versions(options.get("version", "*")) + marker)


def poetry_versions(constraint: str) -> str:
    """Write Poetry's constraint as pip does. pip has no "or", so the last alternative stands for all."""
    clauses = []
    for operator, version in re.findall(r"([~^<>=!]*)\s*(\d[\w.*+!]*)", constraint.rpartition("|")[2][:200]):
        if operator not in ("^", "~"):
            clauses.append(f"{'==' if operator in ('', '=') else operator}{version}")
            continue
        release = Version(version).release
        first_nonzero = next((place for place, number in enumerate(release) if number), len(release) - 1)
        raised = first_nonzero if operator == "^" else min(1, len(release) - 1)
        ceiling = ".".join(map(str, [*release[:raised], release[raised] + 1]))
        clauses.append(f">={version},<{ceiling}")
    return ",".join(clauses)


def _read_setup_cfg(text: str, metadata: Metadata) -> None:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=["#"])
    parser.read_string(text)

    def lines(section: str, key: str) -> list[str]:
        return [line.strip() for line in parser.get(section, key, fallback="").splitlines() if line.strip()]

    metadata.name = parser.get("metadata", "name", fallback=metadata.name)
    metadata.version = parser.get("metadata", "version", fallback=metadata.version)
    for line in lines("options", "install_requires"):
        if line.startswith("file:"):
            metadata.files += re.findall(r"[^\s,]+", line.removeprefix("file:"))
        else:
            metadata.needs.append(line)
    metadata.test_needs += lines("options", "tests_require")
    if parser.has_section(section := "options.extras_require"):
        metadata.extras |= {name: lines(section, name) for name in parser[section]}
    metadata.sources += [line[1:].strip() for line in lines("options", "package_dir") if line[0] == "="]
    _add_scripts(lines("options.entry_points", "console_scripts"), metadata)


def _read_setup_py(text: str, metadata: Metadata) -> None:
    """Take the literal arguments of `setup`, and the literal variables that they name."""
    tree = ast.parse(text)
    variables = {
        ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)
    }
    given: dict[str | None, Any] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and "setup" in (
            getattr(node.func, "id", ""),
            getattr(node.func, "attr", ""),
        ):
            for keyword in node.keywords:
                with suppress(ValueError):
                    value = variables.get(getattr(keyword.value, "id", ""), keyword.value)
                    given[keyword.arg] = ast.literal_eval(value)
    metadata.name, metadata.version = given.get("name", ""), given.get("version", "")
    metadata.needs += _texts(given.get("install_requires", []))
    metadata.test_needs += _texts(given.get("tests_require", []))
    metadata.extras |= {name: _texts(one) for name, one in given.get("extras_require", {}).items()}
    metadata.sources += _texts(_at(given, "package_dir", "") or [])
    for key in ("version_file", "write_to"):
        metadata.version_files += _texts(_at(given, "use_scm_version", key) or [])
    _add_scripts(_texts(_at(given, "entry_points", "console_scripts") or []), metadata)


def _add_scripts(lines: list[str], metadata: Metadata) -> None:
    for name, _, target in (line.partition("=") for line in lines):
        metadata.entry_points.setdefault("console_scripts", {})[name.strip()] = target.strip()


def _read_lock(text: str, found: Declarations) -> None:
    versions: dict[str, set[str]] = {}
    for package in tomllib.loads(text).get("package", []):
        if "version" in package:
            name = canonicalize_name(package["name"], validate=True)
            versions.setdefault(name, set()).add(str(Version(package["version"])))
    # A package with several versions has one for each Python or platform.
    found.locked |= {name: one.pop() for name, one in versions.items() if len(one) == 1}


def _project(metadata: Metadata, manifests: Manifests) -> Project:
    usual = [] if "src/__init__.py" in manifests.paths else ["src"]
    sources = [
        folder
        for folder in dict.fromkeys(map(posixpath.normpath, [*metadata.sources, *usual]))
        if re.fullmatch(r"[\w./-]+", folder)
        and any(path.startswith(f"{folder}/") and path.endswith(".py") for path in manifests.paths)
    ]
    version = UNKNOWN_VERSION
    with suppress(ValueError):
        version = str(Version(str(metadata.version)[:64]))
    entry_points = {
        group: {name: target for name, target in points.items() if _is_plain(name) and _is_plain(target)}
        for group, points in metadata.entry_points.items()
        if _is_plain(group) and points
    }
    name = canonicalize_name(metadata.name) if re.fullmatch(r"\w[\w.-]{0,79}", metadata.name) else ""
    modules = [_module_at(path, sources) for path in metadata.version_files if path.endswith(".py")]
    return Project(sources, name, version, entry_points, [*filter(_is_plain, modules)])


def _module_at(path: str, sources: list[str]) -> str:
    path = posixpath.normpath(path)
    source = next((f"{folder}/" for folder in sources if path.startswith(f"{folder}/")), "")
    return path.removeprefix(source).removesuffix(".py").replace("/", ".")


def _is_plain(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\w[\w.:+-]{0,199}", value))


def _texts(value: Any) -> list[str]:
    return [value] if isinstance(value, str) else [str(item) for item in value]


def _at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, Mapping) else None
    return table
