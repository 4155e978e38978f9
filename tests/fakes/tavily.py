"""Tavily's search API on loopback. Point TAVILY_API_URL at `url`."""

import inspect
import json

from aiohttp import web

from tests.fakes.model import Fail, Raw
from tests.fakes.server import LoopbackServer


def result(url, content, title="A page"):
    return {"url": url, "title": title, "content": content, "score": 0.9, "raw_content": None}


class FakeTavily(LoopbackServer):
    """`script` is a list of `result(...)`, or a function of the query, sync or async, that returns such a
    list, a `Fail` or a `Raw`. `requests` holds each body. With `key` set, any other key gets 401.
    """

    def __init__(self, script=(), *, key=None):
        self.script, self.key = script, key
        self.requests = []

    @property
    def url(self):
        return self.origin

    @property
    def queries(self):
        return [request["query"] for request in self.requests]

    async def handle(self, http):
        if (http.method, http.path) != ("POST", "/search"):
            return web.json_response({"detail": "Not Found"}, status=404)
        body = json.loads(await http.read())
        self.requests.append(body)
        if self.key and http.headers.get("Authorization") != f"Bearer {self.key}":
            reply = Fail(401, message="Unauthorized: missing or invalid API key.")
        else:
            reply = self.script(body["query"]) if callable(self.script) else self.script
            reply = await reply if inspect.isawaitable(reply) else reply
        if isinstance(reply, Raw):
            return reply.response()
        if isinstance(reply, Fail):
            return reply.response({"detail": {"error": reply.message}})
        results = list(reply)[: body.get("max_results", 5)]
        return web.json_response({"query": body["query"], "results": results, "response_time": 0.1})
