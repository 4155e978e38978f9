"""Workers that share one grant, each on a database connection of its own."""

import asyncio
import time

import pytest

from agents.oauth.refresh import Lapsed, Refresher
from agents.oauth.token_endpoint import Unavailable
from agents.oauth.vault import KEY_VARIABLE, Vault, WrongKey
from bot.database.connect import open_database
from bot.store.grants import StoredGrants
from tests.rig.sign_in import sign_in

EXPIRED = {"expires_at": 1, "refresh_at": 1}
on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture
def vault(database, settings):
    return Vault(StoredGrants(database), {}, settings.home)


async def test_workers_that_all_find_the_token_expired_refresh_it_once(hosted, vault, settings):
    first = await sign_in(hosted, vault, **EXPIRED)
    async with open_database(settings) as second:
        vaults = [vault, Vault(StoredGrants(second), {}, settings.home)]
        token = first.access_token
        for refreshes in (1, 2, 3):
            workers = [Refresher(each, hosted.url) for each in vaults * 4]
            [token] = set(await asyncio.gather(*(worker.token(rejected=token) for worker in workers)))
            assert token in hosted.provider.access
            assert (hosted.provider.refreshes, hosted.provider.reuses) == (refreshes, 0)
    assert (await vault.read(hosted.url)).grant.expires_at == pytest.approx(time.time() + 3600, abs=60)


async def test_the_claim_of_a_worker_that_died_is_waited_out(hosted, vault):
    until = time.time() + 0.5
    await sign_in(hosted, vault, **EXPIRED, claimed_until=until)

    assert await Refresher(vault, hosted.url).token() in hosted.provider.access
    assert time.time() > until


@on_sqlite
async def test_a_worker_that_died_with_the_new_tokens_leaves_a_lapsed_grant_that_is_tried_once(hosted, vault):
    grant = await sign_in(hosted, vault, **EXPIRED, claimed_until=1)
    hosted.provider.spent.add(grant.refresh_token)

    for _ in range(2):
        with pytest.raises(Lapsed):
            await Refresher(vault, hosted.url).token()
    assert hosted.provider.reuses == 1


@on_sqlite
@pytest.mark.parametrize("signs_in_meanwhile", [False, True])
async def test_a_refresh_outlives_its_stopped_turn_and_yields_to_a_new_sign_in(
    hosted, vault, signs_in_meanwhile
):
    await sign_in(hosted, vault, **EXPIRED)
    hosted.provider.may_answer.clear()
    worker = Refresher(vault, hosted.url)
    turn = asyncio.create_task(worker.token())
    await hosted.provider.refreshing.wait()

    turn.cancel()
    new = await sign_in(hosted, vault) if signs_in_meanwhile else None
    hosted.provider.may_answer.set()
    await worker.close()

    stored = (await vault.read(hosted.url)).grant
    assert stored == new if new else stored.refresh_token in hosted.provider.refresh


@on_sqlite
async def test_an_outage_of_the_token_endpoint_loses_nothing(hosted, vault):
    grant = await sign_in(hosted, vault, refresh_at=1)
    worker, hosted.token_outage = Refresher(vault, hosted.url), True

    assert await worker.token() == grant.access_token
    with pytest.raises(Unavailable):
        await worker.token(rejected=grant.access_token)

    hosted.token_outage = False
    assert await worker.token() != grant.access_token


@on_sqlite
async def test_the_database_alone_does_not_give_the_grant_away(hosted, vault, database, settings, tmp_path):
    grant = await sign_in(hosted, vault)
    key, rows = vault.key_file.read_text().strip(), StoredGrants(database)

    stored = b"".join(path.read_bytes() for path in settings.home.glob("threadcrew.db*"))
    assert (await vault.version(hosted.url)).encode()[:100] in stored
    assert not any(secret.encode() in stored for secret in (grant.access_token, grant.refresh_token, key))
    assert vault.key_file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(WrongKey, match=KEY_VARIABLE):
        await Vault(rows, {KEY_VARIABLE: "x" * 32}, tmp_path / "elsewhere").read(hosted.url)
    assert (await Vault(rows, {KEY_VARIABLE: key}, tmp_path / "elsewhere").read(hosted.url)).grant == grant
