"""The gateway: an event goes to every socket, and is lost if there is none."""

import json
from contextlib import suppress

from aiohttp import WSMsgType, web

from tests.platforms.driver import Call, Socket

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 10, 11
SERVER_REACTIONS, DM_REACTIONS, MESSAGE_CONTENT = 1 << 10, 1 << 13, 1 << 15


class Gateway:
    def __init__(self, chat):
        self.chat = chat
        self.sequence = 0
        self.intents = 0
        self.refusals = 0
        """How many of the next connections fail before the handshake."""

    @property
    def url(self):
        return f"{self.chat.url.replace('http', 'ws')}/gateway"

    async def accept(self, request):
        if self.refusals:
            self.refusals -= 1
            raise web.HTTPServiceUnavailable
        socket = Socket(web.WebSocketResponse(max_msg_size=4096), request)
        await socket.ws.prepare(request)
        try:
            with suppress(ConnectionError):
                await socket.ws.send_json({"op": HELLO, "d": {"heartbeat_interval": self.chat.heartbeat_ms}})
                async for frame in socket.ws:
                    if frame.type is WSMsgType.TEXT and not socket.silent:
                        await self._receive(socket, **json.loads(frame.data))
        finally:
            if socket in self.chat.sockets:
                self.chat.sockets.remove(socket)
            self.chat.changed()
        return socket.ws

    async def _receive(self, socket, op, d):
        chat = self.chat
        if op == HEARTBEAT:
            await socket.ws.send_json({"op": HEARTBEAT_ACK})
        if op not in (IDENTIFY, RESUME):
            return
        chat.calls.append(Call("identify" if op == IDENTIFY else "resume", "gateway", {}))
        if chat.token_revoked or d["token"] != chat.token:
            await socket.ws.close(code=4004)
        elif "message_content" in chat.withheld and d.get("intents", 0) & MESSAGE_CONTENT:
            await socket.ws.close(code=4014)
        elif op == RESUME:
            self._send([socket], "RESUMED", {})
            chat.sockets.append(socket)
        else:
            chat.identifies_left -= 1
            self.intents = d["intents"]
            ready = {"user": chat.user(chat.bot_id), "session_id": "session", "resume_gateway_url": self.url}
            ready |= {"guilds": [{"id": chat.workspace, "unavailable": True}] if chat.invited else []}
            self._send([socket], "READY", {**ready, "application": {"id": chat.bot_id, "flags": 0}})
            if chat.invited:
                self._send([socket], "GUILD_CREATE", chat.guild())
            chat.sockets.append(socket)
        chat.changed()

    def dispatch(self, event, data):
        intent = SERVER_REACTIONS if "guild_id" in data else DM_REACTIONS
        if self.intents & intent or not event.startswith("MESSAGE_REACTION"):
            self._send(self.chat.sockets, event, data)

    def _send(self, sockets, event, data):
        async def write(socket):
            with suppress(ConnectionError):
                await socket.ws.send_str(frame)

        self.sequence += 1
        frame = json.dumps({"op": DISPATCH, "t": event, "s": self.sequence, "d": data})
        for socket in sockets:
            if not socket.silent:
                self.chat.spawn(write(socket))
