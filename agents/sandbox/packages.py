"""The extra Python packages that the operator lists, installed once under the data folder."""

import asyncio
import sys
import sysconfig
from contextlib import suppress
from hashlib import sha256
from importlib import metadata
from pathlib import Path
from uuid import uuid4

from packaging.requirements import InvalidRequirement, Requirement

from agents.packages.process import pip_variables
from agents.sandbox.config import SandboxConfig
from agents.sandbox.folders import remove
from agents.sandbox.threads import in_thread
from agents.seam import SetupError

SETTING = "THREADCREW_SANDBOX_PACKAGES"


def requirements(config: SandboxConfig) -> list[Requirement]:
    try:
        return [Requirement(package) for package in config.packages]
    except InvalidRequirement as error:
        raise SetupError(f"{SETTING} must list packages such as scipy or sympy>=1.13: {error}") from error


async def install_missing(config: SandboxConfig, scratch: Path) -> Path | None:
    """Install what the bot's own environment lacks, and return its folder. Return None if nothing lacks."""
    missing = await in_thread(lambda: sorted(str(one) for one in requirements(config) if not _installed(one)))
    if not missing:
        return None
    key = repr((missing, sys.implementation.cache_tag, sysconfig.get_platform()))
    folder = config.home.resolve() / "sandbox" / "packages" / sha256(key.encode()).hexdigest()[:12]
    if not folder.is_dir():
        draft = scratch / uuid4().hex
        await _pip(draft, missing)
        await in_thread(_publish, draft, folder)
    return folder


def _installed(requirement: Requirement) -> bool:
    with suppress(metadata.PackageNotFoundError):
        version = metadata.version(requirement.name)
        return not requirement.extras and requirement.specifier.contains(version, prereleases=True)
    return False


async def _pip(target: Path, packages: list[str]) -> None:
    pip = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-m", "pip", "install", "--quiet", "--no-input"),
        *("--disable-pip-version-check", "--target", str(target), *packages),
        env=pip_variables(),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        umask=0o022,
    )
    try:
        output, _ = await pip.communicate()
    finally:
        with suppress(ProcessLookupError):
            pip.kill()
    if pip.returncode:
        reason = output.decode(errors="replace").strip().rpartition("\n")[2]
        raise SetupError(
            f"{SETTING}: pip could not install the list. Correct it or remove the entry. {reason}"
        )


def _publish(draft: Path, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.rename(folder)
    except OSError:
        if not folder.is_dir():
            raise
        remove(draft)  # Another process was quicker.
