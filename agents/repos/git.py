"""Runs git on the host, in a repository that only the host writes, with none of the host's own configuration."""

import asyncio
import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agents.repos.config import RepositoryError
from agents.sandbox.threads import run_shielded

SECONDS = 120
MOST_OUTPUT_BYTES = 256 * 1024 * 1024
INHERITED = (
    *("PATH", "LD_LIBRARY_PATH", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
)
ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "",
    "LC_ALL": "C",
}
CONFIGURATION = {"core.hooksPath": os.devnull, "core.fsmonitor": "false", "core.quotePath": "false"}


@dataclass(frozen=True)
class GitResult:
    exit_code: int
    output: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace").strip()

    def require(self, command: str, *exit_codes: int) -> None:
        if self.exit_code not in exit_codes:
            raise GitFailed(command, self)


class OutputTooLong(RepositoryError):
    """A few small objects can describe a tree of any size."""


class GitFailed(RepositoryError):
    def __init__(self, command: str, result: GitResult) -> None:
        super().__init__(f"git {command} failed: {result.errors[-500:]}")
        self.result = result


@dataclass(frozen=True)
class Git:
    folder: Path
    """A bare repository."""

    def create(self) -> None:
        """Lay out an empty bare repository, as `git init` would but with no process."""
        for name in ("objects/info", "refs", "info"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        (self.folder / "config").write_text("[core]\n\trepositoryformatversion = 0\n\tbare = true\n")
        (self.folder / "HEAD").write_text("ref: refs/heads/main\n")

    async def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        environment: Mapping[str, str] | None = None,
        configuration: Mapping[str, str] | None = None,
        check: bool = True,
        seconds: float = SECONDS,
        most_bytes: int = MOST_OUTPUT_BYTES,
    ) -> GitResult:
        """Run one command. With `check`, an exit code other than 0 raises `GitFailed`."""
        try:
            process = await asyncio.create_subprocess_exec(
                *("git", *arguments),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.PIPE,
                cwd=self.folder,
                env=self._environment(configuration or {}) | dict(environment or {}),
                start_new_session=True,
                umask=0o022,  # The sandbox's user has to read the history.
            )
        except FileNotFoundError as error:
            raise RepositoryError(f"git could not be started, as {error.filename} is missing.") from error
        try:
            async with asyncio.timeout(seconds):
                output, errors = await _communicate(process, stdin, most_bytes)
        except TimeoutError:
            raise RepositoryError(f"git {arguments[0]} took more than {seconds:g} s.") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await run_shielded(process.communicate())
        result = GitResult(await process.wait(), output, errors.decode(errors="replace").strip())
        if check:
            result.require(arguments[0], 0)
        return result

    def _environment(self, configuration: Mapping[str, str]) -> dict[str, str]:
        """Configuration goes by the environment, so that a credential is in no file and no argument."""
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ} | ENVIRONMENT
        settings = CONFIGURATION | dict(configuration)
        for number, (key, value) in enumerate(settings.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment | {"GIT_CONFIG_COUNT": str(len(settings)), "GIT_DIR": str(self.folder)}


async def _communicate(
    process: asyncio.subprocess.Process, stdin: bytes, most_bytes: int
) -> tuple[bytes, bytes]:
    assert process.stdin
    assert process.stdout
    assert process.stderr
    process.stdin.write(stdin)
    process.stdin.close()
    errors, output = asyncio.create_task(process.stderr.read()), bytearray()
    try:
        while chunk := await process.stdout.read(1 << 20):
            output += chunk
            if len(output) > most_bytes:
                raise OutputTooLong(f"git printed more than {most_bytes:,} bytes.")
        await process.wait()
        return bytes(output), await errors
    finally:
        errors.cancel()
        await asyncio.wait([errors])
