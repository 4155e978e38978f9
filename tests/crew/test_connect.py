"""`threadcrew connect`, beside a bot that is running."""

import re

import httpx
from aiohttp.test_utils import unused_port
from mcp.shared.auth import OAuthClientInformationFull

from tests.fakes.hosted_mcp import HostedMcp
from tests.fakes.model import call
from tests.rig.deployment import eventually
from tests.rig.scripts import relay, team


def desk(crew, hosted):
    keys = f"mcp: {{tickets: {{url: '{hosted.url}'}}}}\napprove_mcp_writes: true"
    crew.soul("desk", f"---\ndescription: Handles tickets.\n{keys}\n---\nHelp.")


async def connect(crew, hosted, *arguments, typed=""):
    process = crew.spawn("connect", "--no-browser", *arguments, typed=typed)
    await eventually(lambda: "Paste" in process.out or process.code is not None)
    async with httpx.AsyncClient(verify=False) as browser:
        await browser.get(await hosted.approve(re.search(r"http://127\S+", process.out)[0]))
    await process.ended()
    assert process.code == 0, process.err
    return process.out


async def test_a_server_is_signed_in_to_refreshed_and_lapses(crew, chat, model):
    def script(tool, **arguments):
        handoff = call("desk", task="Look", handoff=True)
        model.script = team(orchestrator=handoff, other=[call(f"tickets__{tool}", **arguments), relay])

    async with HostedMcp() as hosted:
        desk(crew, hosted)
        await crew.start()
        script("whoami")
        assert "threadcrew connect tickets" in (await crew.ask("Who am I?")).text

        assert "Signed in to tickets" in await connect(crew, hosted)
        await eventually(lambda: "is back" in crew.log)
        assert (await crew.ask("Who am I?")).text == "You hold [secret]"

        hosted.provider.access.clear()
        script("close", ticket=7)
        question = await crew.ask("Close 7")
        assert "ticket: 7" in question.text and not hosted.closed
        await chat.press(question, "Approve")
        await crew.answer(question, 2)
        assert (hosted.closed, hosted.provider.refreshes) == ([7], 1)

        hosted.provider.revoke_all()
        model.script = team(
            orchestrator=call("desk", task="Look", handoff=True), other=[call("tickets__whoami"), "No luck."]
        )
        answer = (await crew.ask("Who am I?")).text
        assert "has lapsed" in answer and "threadcrew connect tickets" in answer
        assert "has lapsed; run `threadcrew connect tickets`" in (await crew.cli("doctor")).out


async def test_a_server_that_registers_nobody_takes_the_operators_app_and_remembers_it(crew):
    port = unused_port()
    async with HostedMcp(registers=False) as hosted:
        hosted.provider.clients["app"] = OAuthClientInformationFull(
            client_id="app",
            client_secret="the-apps-secret",
            token_endpoint_auth_method="client_secret_post",
            redirect_uris=[f"http://localhost:{port}/callback"],
            scope="tickets",
        )
        desk(crew, hosted)
        assert "--client-id" in (await crew.cli("connect", "tickets")).err

        options = ["--client-id", "app", "--client-secret", "--port", str(port)]
        await connect(crew, hosted, "tickets", *options, typed="the-apps-secret\n")
        await connect(crew, hosted, "tickets")

        assert len(hosted.provider.access) == 2
