import pytest

from agents.oauth.vault import Vault
from agents.souls.server import Server
from agents.souls.soul import Soul
from agents.tools.mcp import Servers, SignIns, Timeouts
from bot.store.grants import StoredGrants
from tests.fakes.hosted_mcp import HostedMcp
from tests.rig.deployment import eventually
from tests.rig.sign_in import sign_in

COMMAND = "threadcrew connect tickets"


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
@pytest.mark.parametrize("sse", [False, True])
async def test_a_connection_follows_its_grant_on_either_transport(database, settings, sse):
    rows = StoredGrants(database)
    vault = Vault(rows, {}, settings.home)
    servers = Servers({}, Timeouts(start=60, first_retry=0.02), SignIns(rows, settings.home))

    def tools():
        return {tool.name: tool for tool in servers.tools(soul).get("tickets", ())}

    async def whoami():
        return (await tools()["tickets__whoami"].ainvoke({"id": "1", "args": {}})).text

    async with HostedMcp(sse=sse) as hosted:
        mcp = {"tickets": Server(url=hosted.url)}
        soul = Soul(name="desk", folder=settings.home, prompt="", description="", mcp=mcp)
        try:
            await servers.start({"desk": soul})
            assert COMMAND in tools()["tickets__not_signed_in"].description
            for ending in ("revoked", "removed"):
                await sign_in(hosted, vault, expires_at=1)
                await eventually(lambda: "tickets__whoami" in tools())
                assert await whoami() == "You hold [secret]"

                if ending == "revoked":
                    hosted.provider.revoke_all()
                else:
                    await vault.remove(hosted.url)
                assert COMMAND in await whoami()
                await eventually(lambda: COMMAND in servers.checks()[0].detail)
                assert not servers.checks()[0].ok
        finally:
            await servers.close()
