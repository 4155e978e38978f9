import pytest

from bot.database.connect import open_database
from bot.database.interface import Database
from bot.index.scope import IndexScope
from bot.index.store import ChatIndex
from bot.settings import Settings
from tests.rig.postgres import new_database

TABLES = ["chat", "chat_erased", "chat_channels", "chat_gaps", "chat_platforms", "chat_model"]


@pytest.fixture(scope="session")
def index_postgres(postgres_server):
    return new_database(postgres_server)


@pytest.fixture(params=["sqlite", "postgres"])
async def index_database(request, tmp_path):
    uri = request.getfixturevalue("index_postgres") if request.param == "postgres" else None
    async with open_database(Settings.model_construct(home=tmp_path, postgres_uri=uri)) as database:
        await database.run(*((f"DELETE FROM crew_{table}",) for table in TABLES))
        yield database


@pytest.fixture
def index(index_database: Database):
    return ChatIndex(index_database, IndexScope())


@pytest.fixture
async def sqlite_index(tmp_path):
    async with open_database(Settings.model_construct(home=tmp_path)) as database:
        yield ChatIndex(database, IndexScope()), database
