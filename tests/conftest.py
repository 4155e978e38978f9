import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from tests.fakes.duckduckgo import offline
from tests.rig import postgres
from tests.rig.caches import install_caches
from tests.rig.gitea import gitea  # noqa: F401
from tests.rig.probes import RememberedProbe

install_caches()

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of the modules that happen to be loaded, so a seed would not fix the examples.
providers.is_local_module_file = lambda _path: False


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the imports make lives to the end, so the garbage collector is spared walking it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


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


@pytest.fixture(scope="session")
def remembered_probe(tmp_path_factory):
    return RememberedProbe(tmp_path_factory.mktemp("probes"))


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
