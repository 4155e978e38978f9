"""What a command gets of the host: its programs, a clean environment and, under root, a user of its own."""

import os
import random
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from agents.sandbox.backends.interface import BackendUnavailable

PREFIX_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
SYSTEM = (
    *("bin", "sbin", "lib", "lib32", "lib64", "usr/*-linux-*", "usr/local/go"),
    *(f"{prefix}/{folder}" for prefix in ("usr", "usr/local") for folder in PREFIX_FOLDERS),
    *("etc/alternatives", "etc/ld.so.cache", "etc/fonts", "etc/localtime", "etc/mime.types"),
    *("etc/java-*", "etc/matplotlibrc", "etc/R"),
)
UNUSED_USER_IDS = range(50_000, 60_000)


def readable_paths(home: Path, system: tuple[str, ...] = SYSTEM) -> list[Path]:
    """List system programs and the bot's Python, less the data folder and `.env` should they lie among them."""
    paths = [path for pattern in system for path in sorted(Path("/").glob(pattern))]
    base = Path(sys.base_prefix)
    prefixes = [Path(sys.prefix), base, base.resolve()]
    # uv links an environment to its Python by way of a linked folder.
    if Path(sys.executable).is_symlink() and (link := Path(sys.executable).readlink()).is_absolute():
        linked_prefix = link.parent.parent
        if linked_prefix.resolve() == base.resolve():
            prefixes.append(linked_prefix)
    paths += [
        prefix / name for prefix in prefixes for name in ("bin", "lib", "lib64", "include", "pyvenv.cfg")
    ]
    secrets = [home.resolve(), Path(".env").resolve()]
    return [kept for path in dict.fromkeys(paths) if path.exists() for kept in _without(path, secrets)]


def python_link_outside(readable: list[Path]) -> Path | None:
    """Find the first link on the way to the bot's Python that lies in none of these, as in `~/.local/bin`."""
    path = Path(sys.executable)
    while path.is_symlink():
        path = Path(os.path.normpath(path.parent / path.readlink()))
        if not any(map(path.is_relative_to, readable)):
            return path
    return None


def _without(path: Path, secrets: list[Path]) -> Iterator[Path]:
    real = path.resolve()
    if real in secrets or not path.exists():
        return
    if any(secret.is_relative_to(real) for secret in secrets):
        for child in sorted(path.iterdir()):
            if not (child.is_symlink() and child.is_dir()):
                yield from _without(child, secrets)
    else:
        yield path


def environment(tmp: str, packages: str) -> dict[str, str]:
    programs = [str(Path(sys.executable).parent)]
    if packages:
        programs.append(f"{packages}/bin")
    if sys.platform == "darwin":
        programs.append("/opt/homebrew/bin")
    return {
        "PATH": ":".join([*programs, "/usr/local/bin", "/usr/bin", "/bin", "/usr/local/go/bin"]),
        "HOME": tmp,
        "TMPDIR": tmp,
        "USER": "sandbox",
        "LANG": "C.UTF-8",
        "MPLBACKEND": "Agg",
        "OPENBLAS_NUM_THREADS": "1",
        "OPENSSL_CONF": os.devnull,  # Node does not start if the host's file exists and cannot be read.
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        **({"PYTHONPATH": packages} if packages else {}),
        **loader_environment(),
    }


def loader_environment() -> dict[str, str]:
    """Some builds of Python find their own library only through this variable."""
    return {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}


def find_program(name: str) -> str:
    if found := shutil.which(name, path="/usr/bin:/bin:/usr/local/bin") or shutil.which(name):
        return found
    raise BackendUnavailable(f"{name} is not installed")


def unused_user_id() -> int | None:
    """Root is exempt from the process limit and owns the host's devices, so commands get another user."""
    return random.choice(UNUSED_USER_IDS) if os.geteuid() == 0 else None


def run_as(setpriv: str, user: int) -> list[str]:
    return [setpriv, f"--reuid={user}", f"--regid={user}", "--clear-groups"]
