"""A scripted model behind the wire formats of OpenAI, OpenRouter and Ollama.

async with FakeModel(lambda request: "Done." if request.results else call("coder", task="Sort.")) as model:
    ...  # point OPENAI_BASE_URL, OPENROUTER_API_BASE or OLLAMA_BASE_URL at model.url
"""

import inspect
import json
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web

from tests.fakes.server import LoopbackServer

PIECE = 40
"""Characters in each piece of a streamed reply."""


@dataclass
class Call:
    name: str
    arguments: dict | str
    """A string is sent as it is, so it can be bad JSON."""
    id: str | None = None


def call(tool, /, **arguments):
    return Call(tool, arguments)


@dataclass
class Reply:
    """A reply in full, for when a text or calls alone will not do. `extra` goes into the message."""

    text: str = ""
    calls: list[Call] = field(default_factory=list)
    finish: str | None = None
    extra: dict = field(default_factory=dict)


@dataclass
class Fail:
    status: int
    retry_after: float | str | None = None
    message: str = "The scripted model failed."

    def response(self, body):
        headers = {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
        return web.json_response(body, status=self.status, headers=headers)


@dataclass
class BreakOff:
    """The connection drops after this much of the reply."""

    text: str


@dataclass
class Raw:
    """Exactly this body, whatever was asked for. A dict is sent as JSON."""

    body: dict | str
    status: int = 200
    content_type: str = "application/json"

    def response(self):
        body = self.body if isinstance(self.body, str) else json.dumps(self.body)
        return web.Response(text=body, status=self.status, content_type=self.content_type)


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(b["text"] for b in content if "text" in b)


@dataclass
class Request:
    body: dict
    headers: dict = field(default_factory=dict, repr=False)

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def system(self):
        return "\n".join(text_of(m) for m in self.messages if m["role"] in ("system", "developer"))

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools") or ()]

    @property
    def last(self):
        return self.messages[-1]

    @property
    def text(self):
        return "\n".join(map(text_of, self.messages))

    @property
    def asked(self):
        return next((text_of(m) for m in reversed(self.messages) if m["role"] == "user"), "")

    @property
    def results(self):
        start = max((n for n, m in enumerate(self.messages) if m["role"] == "user"), default=0)
        return [text_of(m) for m in self.messages[start:] if m["role"] == "tool"]


def unpaired(messages):
    """What a real API would object to in the order of tool calls and results."""
    waiting = []
    for message in messages:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return "A message with role 'tool' must answer a preceding message with 'tool_calls'."
            waiting.remove(message["tool_call_id"])
        elif waiting:
            break
        else:
            waiting = [made["id"] for made in message.get("tool_calls") or ()]
    return f"These tool calls have no result: {waiting}" if waiting else None


class FakeModel(LoopbackServer):
    """`script(request)`, sync or async, returns a str, a `call(...)`, a list of calls, a `Reply` or a fault.

    `tokens` is the (input, output) usage of each reply: None counts four characters as a token, False
    reports none. `cost` is reported when it is not None. With `streams` false, every reply is plain JSON.
    With `record` false, `requests` stays empty and only `count` grows. If the script raises, the model
    answers 400 and the error is raised again on leaving the `async with`.
    """

    def __init__(self, script=lambda _: "OK", *, tokens=None, cost=0.001, streams=True, record=True):
        self.script = script
        self.tokens, self.cost, self.streams, self.record = tokens, cost, streams, record
        self.requests = []
        self.count = 0
        self._ids = count(1)
        self._errors = []

    @property
    def url(self):
        return f"{self.origin}/v1"

    async def __aexit__(self, *error):
        await super().__aexit__(*error)
        if self._errors:
            raise self._errors[0]

    async def handle(self, http):
        ollama = http.path == "/api/chat"
        if not ollama and http.path != "/v1/chat/completions":
            return web.json_response({"error": {"message": "No such path.", "code": 404}}, status=404)
        sent = await http.content.read()
        request = Request(json.loads(sent), http.headers)
        self.count += 1
        if self.record:
            self.requests.append(request)
        fault = None if ollama else unpaired(request.messages)
        reply = Fail(400, message=fault) if fault else await self._play(request)

        if isinstance(reply, Raw):
            return reply.response()
        if isinstance(reply, Fail):
            error = reply.message if ollama else {"message": reply.message, "code": reply.status}
            return reply.response({"error": error})

        broken = isinstance(reply, BreakOff)
        if broken:
            reply = Reply(reply.text)
        written = len(reply.text) + sum(len(str(made.arguments)) for made in reply.calls)
        tokens = (len(sent) // 4, written // 4 + 1) if self.tokens is None else self.tokens
        stream = self.streams and request.body.get("stream", ollama)
        kind, parts, ending = (self._ollama if ollama else self._openai)(request, reply, tokens, stream)
        if not broken:
            return web.Response(text=parts + ending, content_type=kind)
        response = web.StreamResponse(headers={"Content-Type": kind})
        await response.prepare(http)
        await response.write((parts or ending[: len(ending) // 2]).encode())
        http.transport.close()
        return response

    async def _play(self, request):
        try:
            reply = self.script(request)
            if inspect.isawaitable(reply):
                reply = await reply
        except Exception as error:  # noqa: BLE001 - raised again in __aexit__
            self._errors.append(error)
            return Fail(400, message=f"The script raised {error!r}")
        if isinstance(reply, str):
            return Reply(reply)
        if isinstance(reply, Call):
            return Reply(calls=[reply])
        return Reply(calls=list(reply)) if isinstance(reply, list | tuple) else reply

    def _openai(self, request, reply, tokens, stream):
        calls = [
            {
                "id": f"call_{self.port}_{next(self._ids)}" if made.id is None else made.id,
                "type": "function",
                "function": {
                    "name": made.name,
                    "arguments": made.arguments
                    if type(made.arguments) is str
                    else json.dumps(made.arguments),
                },
            }
            for made in reply.calls
        ]
        finish = reply.finish or ("tool_calls" if calls else "stop")
        head = {"id": f"gen-{next(self._ids)}", "created": 1, "model": request.model}
        usage = {}
        if tokens:
            counts = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
            usage = {"usage": counts if self.cost is None else counts | {"cost": self.cost}}
        if not stream:
            message = {"role": "assistant", "content": reply.text or None, **reply.extra}
            choice = {"index": 0, "finish_reason": finish, "message": message}
            if calls:
                message["tool_calls"] = calls
            whole = {"object": "chat.completion", "system_fingerprint": None, "choices": [choice]}
            return "application/json", "", json.dumps(head | whole | usage)

        def event(delta, finish=None, **more):
            choices = [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}]
            chunk = head | {"object": "chat.completion.chunk", "choices": choices} | more
            return f"data: {json.dumps(chunk)}\n\n"

        deltas = [reply.extra] if reply.extra else []
        deltas += [{"content": piece} for piece in pieces(reply.text)]
        deltas += [{"tool_calls": [made | {"index": n}]} for n, made in enumerate(calls)]
        ending = event({}, finish) + (event({}, choices=[], **usage) if usage else "") + "data: [DONE]\n\n"
        return "text/event-stream", "".join(map(event, deltas)), ending

    def _ollama(self, request, reply, tokens, stream):
        def line(message, **more):
            head = {"model": request.model, "created_at": "2026-01-01T00:00:00Z", "done": False}
            return json.dumps(head | {"message": {"role": "assistant", **message}} | more) + "\n"

        calls = [{"function": {"name": made.name, "arguments": made.arguments}} for made in reply.calls]
        counts = {"prompt_eval_count": tokens[0], "eval_count": tokens[1]} if tokens else {}
        last = {"content": "" if stream else reply.text, "tool_calls": calls, **reply.extra}
        ending = line(last, done=True, done_reason=reply.finish or "stop", **counts)
        if not stream:
            return "application/json", "", ending
        return "application/x-ndjson", "".join(line({"content": p}) for p in pieces(reply.text)), ending


def pieces(text):
    return [text[start : start + PIECE] for start in range(0, len(text), PIECE)]
