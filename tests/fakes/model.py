"""A scripted model behind the wire formats of Chat Completions, OpenAI's Responses, Anthropic and Ollama.

async with FakeModel(lambda request: "Done." if request.results else call("coder", task="Sort.")) as model:
    ...  # point OPENAI_BASE_URL, OPENROUTER_API_BASE, ANTHROPIC_BASE_URL or OLLAMA_BASE_URL at model.url

model_wires.py has what each service sends, and model_rules.py what it refuses.
"""

import asyncio
import inspect
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from aiohttp import web

from agents.models.messages import SEPARATOR, TOOL_PICTURES_NOTE
from tests.fakes import model_rules
from tests.fakes.model_wires import WIRES, ChatCompletions, Exchange
from tests.fakes.server import LoopbackServer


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
    metadata: dict | None = None
    """OpenRouter's `error.metadata`."""

    def response(self, body):
        headers = {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
        return web.json_response(body, status=self.status, headers=headers)


@dataclass
class BreakOff:
    """The connection drops after this much of the reply."""

    text: str


class Stall(BreakOff):
    """This much of the reply comes, and then nothing until the client hangs up."""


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
    wire: type = ChatCompletions

    @property
    def model(self):
        return self.body["model"]

    @cached_property
    def messages(self):
        """The messages in OpenAI's form, as they were written: merged ones are apart again. `body` is as sent."""
        return as_written(self.wire.messages(self.body))

    @property
    def system(self):
        return "\n".join(text_of(m) for m in self.messages if m["role"] in ("system", "developer"))

    @property
    def tools(self):
        return [tool["name"] for tool in self.wire.tools(self.body)]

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


def as_written(messages):
    """Split user messages where they were merged, and give a tool's pictures back to the step's last result."""
    written = []
    for message in messages:
        if message["role"] != "user" or isinstance(message["content"], str):
            written.append(message)
            continue
        parts = []
        for number, block in enumerate(message["content"], 1):
            is_last, text = number == len(message["content"]), block.get("text", "")
            if not is_last and not text.endswith(SEPARATOR):
                parts.append(block)
                continue
            text = text if is_last else text.removesuffix(SEPARATOR)
            if text == TOOL_PICTURES_NOTE:
                written[-1] = written[-1] | {"pictures": parts}
            else:
                written.append(
                    {"role": "user", "content": [*parts, block | {"text": text}] if parts else text}
                )
            parts = []
    return written


class FakeModel(LoopbackServer):
    """`script(request)`, sync or async, returns a str, a `call(...)`, a list of calls, a `Reply` or a fault.

    `tokens` is the (input, output) usage of each reply: None counts four characters as a token, False
    reports none. `cost` is reported when it is not None. With `streams` false, every reply is plain JSON.
    With `record` false, `requests` stays empty and only `count` grows. If the script raises, the model
    answers 400 and the error is raised again on leaving the `async with`.

    A request that a real service would refuse gets a 400, and fails the test on leaving the `async with`
    unless `take_refusals()` has taken it. With `reasoning` (a key of `model_wires.REASONING`, or True on
    the other wires) each reply has reasoning, signed with all that came before it.
    """

    def __init__(
        self, script=lambda _: "OK", *, tokens=None, cost=0.001, streams=True, record=True, reasoning=None
    ):
        self.script = script
        self.tokens, self.cost, self.streams, self.record = tokens, cost, streams, record
        self.reasoning = reasoning
        self.requests = []
        self.count = 0
        self.stalled = 0
        """How many `Stall` replies still have their client."""
        self._ids = count(1)
        self._errors = []
        self._refusals = []

    def take_refusals(self):
        taken, self._refusals = self._refusals, []
        return taken

    @property
    def url(self):
        return f"{self.origin}/v1"

    async def __aexit__(self, *error):
        await super().__aexit__(*error)
        if self._errors:
            raise self._errors[0]
        assert not self._refusals, f"A real service would have refused: {self._refusals}"

    async def handle(self, http):
        path = re.sub(r"^/openai/deployments/[^/]+", "/v1", http.path)  # Azure
        if not (wire := WIRES.get(path)):
            return web.json_response({"error": {"message": "No such path.", "code": 404}}, status=404)
        sent = await http.content.read()
        request = Request(json.loads(sent), http.headers, wire)
        self.count += 1
        if self.record:
            self.requests.append(request)
        if refusal := model_rules.refusal(wire, request.body, self.reasoning):
            self._refusals.append(refusal)
        reply = Fail(400, message=refusal) if refusal else await self._play(request)
        if isinstance(reply, Raw):
            return reply.response()
        if isinstance(reply, Fail):
            return reply.response(wire.error(reply))

        unfinished = reply if isinstance(reply, BreakOff) else None
        if unfinished:
            reply = Reply(reply.text)
        written = len(reply.text) + sum(len(str(made.arguments)) for made in reply.calls)
        exchange = Exchange(
            request.body,
            reply,
            tokens=(len(sent) // 4, written // 4 + 1) if self.tokens is None else self.tokens,
            cost=self.cost,
            stream=self.streams and request.body.get("stream", wire.streams_by_default),
            reasoning=self.reasoning,
            id=f"{self.port}_{next(self._ids)}",
        )
        kind, parts, ending = wire.respond(exchange)
        if not unfinished:
            return web.Response(text=parts + ending, content_type=kind)
        response = web.StreamResponse(headers={"Content-Type": kind})
        await response.prepare(http)
        await response.write((parts or ending[: len(ending) // 2]).encode())
        if isinstance(unfinished, Stall):
            self.stalled += 1
            try:
                await asyncio.Event().wait()
            finally:
                self.stalled -= 1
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
