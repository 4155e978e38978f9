"""The end of a process whose collector does not answer."""

import asyncio
import os

from aiohttp import web

from agents.telemetry import export
from tests.fakes.server import LoopbackServer


class StalledCollector(LoopbackServer):
    def __init__(self):
        self.released = asyncio.Event()

    async def handle(self, http):
        await self.released.wait()
        return web.Response()


async def test_a_stalled_collector_does_not_hold_the_exit(monkeypatch, caplog):
    monkeypatch.setattr(export, "LAST_BATCH_SECONDS", 0.05)
    async with StalledCollector() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.origin)
        async with export.exporting(os.environ):
            export.active.tracer.start_span("last").end()
        collector.released.set()

    assert "did not take the last spans" in caplog.text
