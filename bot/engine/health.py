"""`/healthz` and `/metrics`, served when PORT is set."""

import asyncio
from collections.abc import Sequence

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from agents.seam import SetupError
from bot.engine.lease import Lease
from bot.engine.wiring import Core
from bot.metrics import RUNNING, UP
from bot.platforms.interface import Platform

DATABASE_SECONDS = 2


async def serve_health(core: Core, platforms: Sequence[Platform], lease: Lease) -> None:
    RUNNING.set_function(lambda: core.slots.used.total())

    async def parts() -> dict[str, bool]:
        try:
            await asyncio.wait_for(core.database.run_once(("SELECT 1",)), DATABASE_SECONDS)
            database = lease.held
        except Exception as error:
            if not core.database.is_transient(error):
                raise
            database = False
        return {"database": database, **{platform.name: platform.connected for platform in platforms}}

    async def healthz(_request: web.Request) -> web.Response:
        up = await parts()
        return web.json_response(up, status=200 if all(up.values()) else 503)

    async def metrics(_request: web.Request) -> web.Response:
        for part, up in (await parts()).items():
            UP.labels(part).set(up)
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes([web.get("/healthz", healthz), web.get("/metrics", metrics)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, core.settings.host, core.settings.port).start()
        await asyncio.Future()
    except OSError as error:
        raise SetupError(f"PORT: cannot listen on {core.settings.port}: {error.strerror}.") from error
    finally:
        await runner.cleanup()
