import os

import pytest

from tests.fakes.duckduckgo import offline
from tests.rig import postgres


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI every service is there, so a skipped test is a failure."""
    report = yield
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
    return report


@pytest.fixture(autouse=True)
def no_duckduckgo(monkeypatch):
    monkeypatch.setattr("ddgs.DDGS", offline)


@pytest.fixture
def cluster():
    """A Postgres server that the test may crash."""
    if not postgres.programs():
        pytest.skip("Postgres is not installed")
    with postgres.Cluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def postgres_server():
    if uri := os.environ.get("TEST_POSTGRES_URI"):
        yield uri
    elif postgres.programs():
        with postgres.Cluster() as cluster:
            yield cluster.uri
    else:
        pytest.skip("Postgres is not installed, and TEST_POSTGRES_URI is not set")
