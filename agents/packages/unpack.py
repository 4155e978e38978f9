"""Unpacks wheels and npm tarballs, as a script in a limited process. It imports and runs nothing of theirs.

Only plain files are written, each inside its own package's folder, and what is written is counted, whatever
the archive says of its sizes.
"""

import compileall
import configparser
import json
import re
import sys
import tarfile
import warnings
import zipfile
from pathlib import Path
from typing import IO, Any

SITE_PACKAGES = f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
WHEEL_FOLDERS = {"purelib": SITE_PACKAGES, "platlib": SITE_PACKAGES, "scripts": "bin", "headers": "include"}
SHEBANG = "#!/usr/bin/env python3\n"
BLOCK_BYTES = 4096
"""Each file and folder counts for this much more, which also limits their number."""
MAX_DEPTH = 40
TOO_LARGE, UNSAFE = 71, 72


class TooLarge(Exception):
    pass


class Writer:
    def __init__(self, root: Path, room: int) -> None:
        self.root, self._room = root, room
        self.bytes = 0
        root.mkdir(parents=True)

    def write(self, path: str, source: IO[bytes], executable: bool) -> None:
        parts = [part for part in path.split("/") if part != "."]
        if {"", ".."} & {*parts} or len(parts) > MAX_DEPTH:
            raise ValueError("The path leaves the package's folder.")
        target = self.root.joinpath(*parts)
        self.count(BLOCK_BYTES * (1 + sum(not parent.exists() for parent in target.parents)))
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            while chunk := source.read(1 << 20):
                self.count(len(chunk))
                file.write(chunk)
        target.chmod(0o755 if executable else 0o644)

    def count(self, size: int) -> None:
        self.bytes += size
        if self.bytes > self._room:
            raise TooLarge


def read_entry_points(path: Path) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None, strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read(path, encoding="utf-8")
    return {group: dict(parser[group]) for group in parser.sections()}


def console_script(name: str, target: str) -> str | None:
    """Give the text of the script for an entry point, or None if it is malformed."""
    match = re.fullmatch(r"([\w.]+)\s*:\s*([\w.]+)\s*(\[.*\])?", target.strip())
    if not match or not re.fullmatch(r"\w[\w.+-]*", name):
        return None
    module, function = match[1], match[2]
    return (
        f"{SHEBANG}import sys\nfrom {module} import {function.partition('.')[0]}\n"
        f"if __name__ == '__main__':\n    sys.exit({function}())\n"
    )


def unpack_wheel(archive: Path, writer: Writer) -> dict[str, Any]:
    with zipfile.ZipFile(archive) as wheel:
        for member in wheel.infolist():
            if member.is_dir():
                continue
            path = f"{SITE_PACKAGES}/{member.filename}"
            if data := re.fullmatch(r"[^/]+\.data/(\w+)/(.+)", member.filename):
                path = f"{WHEEL_FOLDERS.get(data[1], '.')}/{data[2]}"
            with wheel.open(member) as source:
                writer.write(
                    path, source, path.startswith("bin/") or bool(member.external_attr >> 16 & 0o100)
                )
    for script in writer.root.glob("bin/*"):
        if script.is_file() and _starts_with(script, b"#!python"):
            script.write_bytes(SHEBANG.encode() + script.read_bytes().partition(b"\n")[2])
    scripts, plugins = [], []
    for listing in (writer.root / SITE_PACKAGES).glob("*.dist-info/entry_points.txt"):
        groups = read_entry_points(listing)
        plugins += list(groups.get("pytest11", {}))
        for name, target in (groups.get("gui_scripts", {}) | groups.get("console_scripts", {})).items():
            if text := console_script(name, target):
                writer.count(BLOCK_BYTES + len(text))
                (writer.root / "bin").mkdir(exist_ok=True)
                (writer.root / "bin" / name).write_text(text)
                (writer.root / "bin" / name).chmod(0o755)
                scripts.append(name)
    _compile(writer)
    return {"scripts": scripts, "pytest_plugins": plugins}


def unpack_tarball(archive: Path, writer: Writer) -> dict[str, Any]:
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            # npm too drops the top folder, whatever its name, and all links.
            path = member.name.removeprefix("./").partition("/")[2]
            if path and member.isfile() and (source := tar.extractfile(member)):
                writer.write(re.sub("/+", "/", path), source, bool(member.mode & 0o100))
    manifest = json.loads((writer.root / "package.json").read_bytes())
    declared = manifest.get("bin") or {}
    if isinstance(declared, str):
        declared = {manifest["name"].rpartition("/")[2]: declared}
    scripts = {}
    for name, path in declared.items() if isinstance(declared, dict) else ():
        target = (writer.root / path).resolve()
        if re.fullmatch(r"\w[\w.+-]*", name) and target.is_relative_to(writer.root) and target.is_file():
            target.chmod(0o755)
            scripts[name] = str(target.relative_to(writer.root))
    return {"scripts": scripts}


def _starts_with(path: Path, start: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(start)) == start


def _compile(writer: Writer) -> None:
    """The sandbox cannot write Python's caches, so it would compile a package anew for each command."""
    warnings.simplefilter("ignore")
    compileall.compile_dir(writer.root / SITE_PACKAGES, quiet=2, rx=re.compile(r"/site-packages/.*/tests/"))
    writer.count(sum(path.stat().st_size for path in writer.root.rglob("*.pyc")))


def main() -> int:
    job = json.loads(Path(sys.argv[1]).read_bytes())
    room = job["room"]
    for name, archive, folder in job["archives"]:
        archive, folder = Path(archive), Path(folder).resolve()
        writer = Writer(folder / "files", room)
        try:
            about = (unpack_wheel if archive.suffix == ".whl" else unpack_tarball)(archive, writer)
            if archive.suffix == ".whl":
                # pip is shown the wheel again, so that it is downloaded once.
                writer.count(archive.stat().st_size)
                archive.rename(folder / archive.name)
        except (TooLarge, MemoryError):
            return TOO_LARGE
        except Exception:  # noqa: BLE001  # An archive can be broken in more ways than these modules document.
            print(f"\nthreadcrew-broken {name}")
            return UNSAFE
        (folder / "about.json").write_text(json.dumps(about | {"bytes": writer.bytes}))
        room -= writer.bytes
    return 0


if __name__ == "__main__":
    sys.exit(main())
