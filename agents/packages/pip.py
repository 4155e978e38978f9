"""Resolves and downloads wheels with pip, from the index that pip's own configuration names."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from packaging.utils import canonicalize_name, parse_wheel_filename

from agents.packages.errors import PackageError, PackageNotFound
from agents.packages.names import Request, names_of
from agents.packages.process import pip_variables, run_limited
from agents.sandbox.config import SandboxConfig
from agents.sandbox.threads import in_thread

GUARD = str(Path(__file__).with_name("pip_guard.py"))
NAME = r"[A-Za-z0-9][\w.-]{0,79}"
VERSIONS = r"[\w.,<>=!~*+\[\]-]{0,80}"
PYTHON = f"Python {sys.version_info.major}.{sys.version_info.minor}"


async def download_wheels(
    requests: Sequence[Request],
    pins: Mapping[str, str],
    cached: Iterable[Path],
    scratch: Path,
    config: SandboxConfig,
    *,
    dependencies: bool = True,
) -> dict[tuple[str, str], Path]:
    """Give each wheel that the requests need, by name and version. A package in `pins` gets that version."""
    folder = await in_thread(_prepare, scratch, pins, cached)
    argv = [
        *(sys.executable, "-I", GUARD, "download", "--only-binary=:all:", "--dest=wheels", "--no-input"),
        *("--disable-pip-version-check", "--progress-bar=off", "--no-color", "--log=pip.log"),
        *(f"--cache-dir={folder.parent / 'http'}", "--constraint=pins.txt"),
        *([] if dependencies else ["--no-deps"]),
        *map(str, requests),
    ]
    exit_code, output = await run_limited(
        ["/bin/sh", "-c", 'cd "$0" && exec "$@"', str(folder), *argv],
        pip_variables(),
        scratch,
        config,
    )
    if exit_code:
        log = await in_thread(_read_log, folder)
        raise explain_failure(output, log, names_of(requests))
    wheels = {}
    for filename in re.findall(r"^threadcrew-wheel (\S+)$", output, re.MULTILINE):
        name, version, _, _ = parse_wheel_filename(filename)
        wheels[str(name), str(version)] = folder / "wheels" / filename
    return wheels


def _prepare(scratch: Path, pins: Mapping[str, str], cached: Iterable[Path]) -> Path:
    folder = Path(mkdtemp(dir=scratch))
    (folder / "pins.txt").write_text("".join(f"{name}=={version}\n" for name, version in pins.items()))
    (folder / "wheels").mkdir()
    # pip does not download a wheel that is in its destination already.
    for wheel in cached:
        with suppress(OSError):
            os.link(wheel, folder / "wheels" / wheel.name)
    return folder


def _read_log(folder: Path) -> str:
    with suppress(FileNotFoundError):
        return (folder / "pip.log").read_text(errors="replace")
    return ""


def explain_failure(output: str, log: str, requested: Sequence[str]) -> PackageError:
    """Put pip's failure in words of our own, which take only names and versions from pip's."""
    if refused := re.search(f"^threadcrew-url ({NAME})", output, re.MULTILINE):
        text = f"{refused[1]} depends on a URL, and only packages from the index are installed."
        return PackageError(text, _requested_parent(refused[1], log, requested))
    if missing := re.search(f"No matching distribution found for ({NAME})({VERSIONS})", output):
        return _explain_missing(canonicalize_name(missing[1]), missing[2], log, requested)
    if "ResolutionImpossible" in output:
        pattern = (
            rf"^ +((?:The user requested(?: \(constraint\))?|{NAME} {VERSIONS} depends on) {NAME}{VERSIONS})"
        )
        causes = list(dict.fromkeys(re.findall(pattern, output.replace(" and ", ","), re.MULTILINE)))[:6]
        parents = {
            _requested_parent(name, log, requested)
            for cause in causes
            for name in (cause.split()[0], re.split(r"[^\w.-]", cause.split()[-1])[0])
        }
        culprit = next((name for name in reversed(requested) if name in parents), "")
        return PackageError(
            f"No set of wheels satisfies all of these: {'; '.join(causes)}.", culprit, may_be_a_pin=True
        )
    if python := re.search(f"Package '({NAME})' requires a different Python", output):
        text = f"{python[1]} does not support {PYTHON}."
        return PackageError(text, _requested_parent(python[1], log, requested), may_be_a_pin=True)
    return PackageError(
        "pip could not download them. The operator can see why with `pip download` on the host."
    )


def _explain_missing(name: str, versions: str, log: str, requested: Sequence[str]) -> PackageError:
    culprit = _requested_parent(name, log, requested)
    subject = name + versions + (f", which {culprit} needs," if culprit not in ("", name) else "")
    if re.search(rf"Could not fetch URL \S*/{name}/: (?!404)", log):
        return PackageError("The package index cannot be reached, or refused the operator's credentials.")
    if found := re.search(rf"requirement {name}.*\(from versions: (\d[\w.!+, -]*)\)", log):
        latest = ", ".join(found[1].split(", ")[-5:])
        text = f"{subject} has no wheel for {PYTHON} on this machine. The latest that have one are {latest}."
        return PackageError(text, culprit, may_be_a_pin=True)
    if re.search(rf"No sources permitted for {name}\b", log):
        text = f"{subject} has no wheel for {PYTHON} on this machine, and nothing is built from source."
        return PackageError(f"{text} Try another version or package.", culprit, may_be_a_pin=True)
    return PackageNotFound(f"{subject} is not in the index, or has no wheel for {PYTHON} here.", culprit)


def _requested_parent(name: str, log: str, requested: Sequence[str]) -> str:
    """Find the requested package that is this one, or that brought it in."""
    if canonicalize_name(name) in requested:
        return canonicalize_name(name)
    spelling = "[-_.]".join(map(re.escape, canonicalize_name(name).split("-")))
    line = re.search(
        rf"(?:Collecting|requirement) {spelling}(?![\w.-]).*?\(from ([^)]*)\)", log, re.IGNORECASE
    )
    parents = re.findall(f"(?:^|->)({NAME})", line[1]) if line else []
    return next((parent for parent in map(canonicalize_name, parents) if parent in requested), "")
