from aiohttp import web

from tests.fakes.model import call
from tests.fakes.server import LoopbackServer
from tests.rig.deployment import eventually
from tests.rig.scripts import team


class FakeLangSmith(LoopbackServer):
    received = b""

    async def handle(self, http):
        self.received += await http.read()
        return web.json_response({})


async def test_tracing_is_off_until_its_variable_is_set_and_then_names_each_soul(crew, model):
    model.script = team(orchestrator=call("coder", task="Think", handoff=True), coder="Thought.")
    async with FakeLangSmith() as langsmith:
        crew.env |= {"LANGSMITH_ENDPOINT": langsmith.origin, "LANGSMITH_API_KEY": "lsv2-the-tracing-key"}
        await crew.start()
        await crew.ask("Untraced")
        (crew.folder / ".env").write_text("LANGSMITH_TRACING=true\n")
        await crew.restart()

        await crew.ask("Traced")

        await eventually(
            lambda: all(b'"name":"%s"' % n in langsmith.received for n in (b"orchestrator", b"coder"))
        )
        assert b"Untraced" not in langsmith.received
        assert crew.env["OPENAI_API_KEY"].encode() not in langsmith.received
