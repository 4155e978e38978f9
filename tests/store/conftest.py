import os

import pytest

from bot.database.connect import open_database
from bot.settings import Settings
from tests.rig.postgres import new_database


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path, monkeypatch):
    uri = new_database(request.getfixturevalue("postgres_server")) if request.param == "postgres" else ""
    monkeypatch.setattr(os, "environ", {"THREADCREW_HOME": str(tmp_path), "POSTGRES_URI": uri})
    return Settings()


@pytest.fixture
async def database(settings):
    async with open_database(settings) as database:
        yield database
