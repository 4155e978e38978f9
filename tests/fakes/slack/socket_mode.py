"""Socket Mode: an envelope goes to one socket, and again until it is acknowledged."""

import asyncio
import itertools
import json
from contextlib import suppress

from aiohttp import WSMsgType, web

from tests.platforms.driver import Socket

RETRIES = 3


class SocketMode:
    def __init__(self, chat):
        self.chat = chat
        self.tickets = set()
        self.pending = {}
        self.unacknowledged = 0
        self._numbers = itertools.count(1)
        self._turn = itertools.count()
        self._someone_listens = asyncio.Event()

    def address(self):
        ticket = str(next(self._numbers))
        self.tickets.add(ticket)
        return f"{self.chat.url.replace('http', 'ws')}/link?ticket={ticket}"

    async def accept(self, request):
        if request.query.get("ticket") not in self.tickets:
            raise web.HTTPUnauthorized
        self.tickets.remove(request.query["ticket"])
        socket = Socket(web.WebSocketResponse(autoping=False, autoclose=False), request)
        await socket.ws.prepare(request)
        await socket.ws.send_json({"type": "hello", "num_connections": len(self.chat.sockets) + 1})
        self.chat.sockets.append(socket)
        self._someone_listens.set()
        self.chat.changed()
        try:
            with suppress(ConnectionError):
                async for frame in socket.ws:
                    if frame.type is WSMsgType.PING and not socket.silent:
                        await socket.ws.pong(frame.data)
                    elif frame.type is WSMsgType.TEXT:
                        self._acknowledge(json.loads(frame.data))
        finally:
            self.chat.sockets.remove(socket)
            if not self.chat.sockets:
                self._someone_listens.clear()
            for holder, acknowledged in self.pending.values():
                if holder is socket and not acknowledged.done():
                    acknowledged.set_result(False)
            self.chat.changed()
        return socket.ws

    def _acknowledge(self, frame):
        if text := (frame.get("payload") or {}).get("text"):
            self.chat.notices.append(text)
        _, acknowledged = self.pending.get(frame["envelope_id"], (None, None))
        if acknowledged and not acknowledged.done():
            acknowledged.set_result(True)

    def send(self, kind, payload):
        self.unacknowledged += 1
        self.chat.spawn(self._deliver(kind, json.dumps(payload)))

    async def _deliver(self, kind, payload):
        for attempt in range(1 + RETRIES):
            while not self.chat.sockets:
                await self._someone_listens.wait()
            socket = self.chat.sockets[next(self._turn) % len(self.chat.sockets)]
            envelope = f"envelope-{next(self._numbers)}"
            acknowledged = asyncio.get_running_loop().create_future()
            self.pending[envelope] = socket, acknowledged
            frame = {
                "type": kind,
                "envelope_id": envelope,
                "payload": json.loads(payload),
                "accepts_response_payload": kind != "events_api",
                "retry_attempt": attempt,
            }
            if not socket.silent:
                with suppress(ConnectionError):
                    await socket.ws.send_json(frame)
            await asyncio.wait([acknowledged], timeout=self.chat.ack_seconds)
            del self.pending[envelope]
            if acknowledged.done() and acknowledged.result():
                self.unacknowledged -= 1
                self.chat.changed()
                return
