"""Builds a thread's Python: a virtual environment, behind which the operator's and the bot's packages stay.

`PYTHONPATH` would be simpler, but a command such as `PYTHONPATH=src pytest` would then lose the packages.
"""

import shlex
import site
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from packaging.version import Version

from agents.packages.cache import Entry
from agents.packages.trees import link_tree, make_folder
from agents.packages.unpack import SITE_PACKAGES, console_script

SOURCES = "SANDBOX_SOURCES"
"""The variable that lists the open repository's source folders. Their host paths differ for each thread."""
SEARCH_PATH = """\
import os, site, sys

here = sys.path.index(os.path.dirname(__file__))
sys.path[here:here] = filter(None, os.environ.get({sources!r}, "").split(":"))
for folder in {fallbacks!r}:
    if folder in sys.path:
        sys.path.remove(folder)
    site.addsitedir(folder)
"""
VERSION_MODULES = """\
import sys
from importlib.machinery import ModuleSpec


class VersionModules:
    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self) if name in {names!r} else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        module.version = module.__version__ = {version!r}
        module.version_tuple = module.__version_tuple__ = {release!r}
        module.commit_id = module.__commit_id__ = None


sys.meta_path.append(VersionModules())
"""
"""It comes last among Python's finders, so a real file wins. The names are those that setuptools-scm writes."""


@dataclass(frozen=True)
class Project:
    """What `pip install -e` would record of the open repository."""

    sources: list[str]
    name: str = ""
    version: str = ""
    entry_points: dict[str, dict[str, str]] = field(default_factory=dict)
    version_modules: list[str] = field(default_factory=list)
    """Modules such as `shop._version`, which its build would write."""


@dataclass(frozen=True)
class OperatorFolder:
    """Where THREADCREW_SANDBOX_PACKAGES were installed."""

    host: Path
    in_sandbox: str


def build_virtualenv(
    root: Path, packages: Iterable[Entry], project: Project | None, operator: OperatorFolder | None
) -> None:
    python = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    _write(root / "pyvenv.cfg", f"home = {python.parent}\ninclude-system-site-packages = false\n")
    make_folder(root / "bin")
    for name in ("python", "python3", f"python3.{sys.version_info.minor}"):
        (root / "bin" / name).symlink_to(python)
    fallbacks = [*([operator.in_sandbox] if operator else []), *site.getsitepackages()]
    _write(
        root / SITE_PACKAGES / "_sandbox_path.py", SEARCH_PATH.format(sources=SOURCES, fallbacks=fallbacks)
    )
    _write(root / SITE_PACKAGES / "_sandbox_path.pth", "import _sandbox_path\n")
    if project and project.name:
        _record_project(root, project)
    for package in packages:
        link_tree(package.files, root)
    # The scripts of the bot and the operator name the bot's Python, which lacks the thread's packages.
    for name, path in _other_scripts(operator):
        _write(root / "bin" / name, f'#!/bin/sh\nexec python3 {shlex.quote(path)} "$@"\n', 0o755)


def _record_project(root: Path, project: Project) -> None:
    info = root / SITE_PACKAGES / f"{project.name.replace('-', '_')}-{project.version}.dist-info"
    _write(info / "METADATA", f"Metadata-Version: 2.1\nName: {project.name}\nVersion: {project.version}\n")
    lines = []
    for group, points in project.entry_points.items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    _write(info / "entry_points.txt", "\n".join(lines))
    if project.version_modules:
        release = (*Version(project.version).release, 0, 0)[:3]
        code = VERSION_MODULES.format(names=project.version_modules, version=project.version, release=release)
        _write(root / SITE_PACKAGES / "_sandbox_version.py", code)
        _write(root / SITE_PACKAGES / "_sandbox_version.pth", "import _sandbox_version\n")
    for name, target in project.entry_points.get("console_scripts", {}).items():
        if text := console_script(name, target):
            _write(root / "bin" / name, text, 0o755)


def _other_scripts(operator: OperatorFolder | None) -> Iterator[tuple[str, str]]:
    own = Path(sys.executable).parent
    folders = [(operator.host / "bin", f"{operator.in_sandbox}/bin")] if operator else []
    for folder, in_sandbox in [*folders, (own, str(own))]:
        for script in folder.glob("*"):
            with suppress(OSError), script.open("rb") as file:
                start = file.read(512)
                # Where Python's path is long or has a space, pip names it on the second line.
                if start.startswith(b"#!") and str(own / "python").encode() in start:
                    yield script.name, f"{in_sandbox}/{script.name}"


def _write(path: Path, text: str, mode: int = 0o644) -> None:
    """A path that is taken stays as it is, as it may be a link to a cached file or to Python itself."""
    make_folder(path.parent)
    with suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
        file.write(text)
        path.chmod(mode)
