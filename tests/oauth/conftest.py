import pytest

from tests.fakes.hosted_mcp import HostedMcp
from tests.store.conftest import database, settings  # noqa: F401


@pytest.fixture
async def hosted():
    async with HostedMcp() as hosted:
        yield hosted
