"""Resolves and downloads npm packages with npm, from the registry that the operator's own `.npmrc` names."""

import json
import re
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import quote

from agents.packages.errors import PackageError, PackageNotFound
from agents.packages.names import NPM, NPM_NAME, Request, names_of
from agents.packages.npm_lock import NodeModule, read_lock
from agents.packages.process import host_variables, run_limited
from agents.sandbox.config import SandboxConfig

GUARD = str(Path(__file__).with_name("npm_guard.cjs"))
OPTIONS = (
    *("--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--no-color", "--no-global"),
    *("--git=false", "--logs-max=0", "--loglevel=error"),
)


async def resolve_modules(
    requests: Sequence[Request], scratch: Path, config: SandboxConfig
) -> list[NodeModule]:
    dependencies = {request.name.removeprefix(NPM): request.versions or "*" for request in requests}
    (scratch / "package.json").write_text(json.dumps({"dependencies": dependencies}))
    lock = scratch / "package-lock.json"
    lock.unlink(missing_ok=True)
    arguments = ["install", "--package-lock-only", "--package-lock", "--lockfile-version=3"]
    # Forced, a conflict between peers is settled as Yarn and pnpm settle it, and fails nothing.
    await _npm([*arguments, "--force", "--install-strategy=hoisted"], scratch, config, names_of(requests))
    return read_lock(json.loads(lock.read_bytes()))


async def download_tarballs(
    packages: Collection[tuple[str, str]], scratch: Path, config: SandboxConfig
) -> dict[tuple[str, str], Path]:
    specs = {(name, version): f"{name}@{version}" for name, version in packages}
    await _npm(["cache", "add", *specs.values()], scratch, config, [])
    return {package: scratch / f"{quote(spec, safe='')}.tgz" for package, spec in specs.items()}


async def _npm(
    arguments: Sequence[str], scratch: Path, config: SandboxConfig, requested: Sequence[str]
) -> None:
    # The prefix keeps npm from looking for a project, and its `.npmrc`, in the folders above.
    argv = [shutil.which("npm") or "npm", *arguments, *OPTIONS, f"--prefix={scratch}", "--cache=npm-cache"]
    variables = host_variables("NPM_", "NODE_EXTRA_CA", "NODE_AUTH_TOKEN")
    variables["NODE_OPTIONS"] = f"--require {json.dumps(GUARD, ensure_ascii=False)}"
    exit_code, output = await run_limited(argv, variables, scratch, config)
    if exit_code:
        raise explain_failure(output, requested)


def explain_failure(output: str, requested: Sequence[str]) -> PackageError:
    """Put npm's failure in words of our own, which take only names from npm's."""
    for pattern, kind, text in (
        (f"threadcrew-url ({NPM_NAME})", PackageError, "depends on a URL, a path or git, which is refused"),
        (f"404 .*'({NPM_NAME})@[^'/]*'", PackageNotFound, "is not in the registry"),
        (f"No matching version found for ({NPM_NAME})@", PackageError, "has no such version"),
    ):
        if match := re.search(pattern, output):
            name = NPM + match[1]
            return kind(f"{name} {text}.", name if name in requested else "")
    code = re.search(r"^npm \S+ code (E[A-Z0-9_]{1,24})$", output, re.MULTILINE)
    return PackageError(f"npm could not download them ({code[1] if code else 'no code'}). Tell the operator.")
