import pytest

from agents.context import Job, working_on
from tests.fakes.package_index import PackageIndex
from tests.sandbox.conftest import backend, home, new_coder, probe_once  # noqa: F401


@pytest.fixture
def index(monkeypatch):
    with PackageIndex() as index:
        for name, value in index.environment.items():
            monkeypatch.setenv(name, value)
        yield index


async def install(coder, *names):
    return await coder.call("install_packages", names=list(names))


async def open_project(coder, files):
    """Put the files where `open_repo` would, and install what they declare as it does."""

    async def read(path):
        return files[path].encode()

    await coder.turn.files.save({f"repo/{path}": text.encode() for path, text in files.items()})
    with working_on(coder.turn, Job("job-1", "coder")):
        return await coder.sandbox._packages.install_declared(coder.turn, list(files), read)
