"""Each model API's requests and replies, in the shapes that the services document and are recorded to send.

A wire reads a request into OpenAI's chat form (`messages`, `tools`), and `respond` gives the content type,
the body up to the end of the text, and the rest.
"""

import json
from dataclasses import dataclass
from hashlib import sha256

PIECE = 40
"""Characters in each piece of a streamed text."""
THOUGHT = ("Let me weigh ", "the request", " first.\n\n")
REASONING = {
    "claude": "OpenRouter's `reasoning_details` for Claude: pieces of text, then a signature",
    "gemini": "OpenRouter's `reasoning_details` for Gemini: text, then an encrypted entry with the same index",
    "deepseek": "`reasoning_content`, which must come back with each call",
    "google": "Gemini's own endpoint: whole calls with no index, and a signature in the first one's `extra_content`",
}


@dataclass
class Exchange:
    body: dict
    reply: object
    tokens: tuple | bool
    cost: float | None
    stream: bool
    reasoning: str | bool | None
    id: str

    @property
    def calls(self):
        """Each call's id, name and arguments as text."""
        return [
            (
                f"call_{self.id}_{number}" if made.id is None else made.id,
                made.name,
                made.arguments if type(made.arguments) is str else json.dumps(made.arguments),
            )
            for number, made in enumerate(self.reply.calls)
        ]


def signature(body, before):
    """Sign all that precedes a reply: the tools, the system prompt and these messages."""
    return sha256(
        json.dumps([body.get("tools"), body.get("system"), before], sort_keys=True).encode()
    ).hexdigest()


def pieces(text, size=PIECE):
    return [text[start : start + size] for start in range(0, len(text), size)]


def thirds(text):
    return pieces(text, len(text) // 3 + 1)


def sse(*events, named=False):
    lines = [f"data: {json.dumps(event)}\n\n" for event in events]
    if named:
        lines = [f"event: {event['type']}\n{line}" for event, line in zip(events, lines, strict=True)]
    return "".join(lines)


def chat_call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def picture_block(url):
    return {"type": "image_url", "image_url": {"url": url}}


class ChatCompletions:
    streams_by_default = False

    @staticmethod
    def messages(body):
        return body["messages"]

    @staticmethod
    def tools(body):
        return [tool["function"] for tool in body.get("tools") or ()]

    @staticmethod
    def error(fail):
        metadata = {"metadata": fail.metadata} if fail.metadata else {}
        return {"error": {"message": fail.message, "code": fail.status, **metadata}}

    @staticmethod
    def reasoning(kind, signed):
        """The fields that a reply must come back with, and the deltas in which they are streamed."""
        text = "".join(THOUGHT)
        if kind == "deepseek":
            return {"reasoning_content": text}, [{"content": None, "reasoning_content": p} for p in THOUGHT]
        if kind not in ("claude", "gemini"):
            return {}, []
        form = {"claude": "anthropic-claude-v1", "gemini": "google-gemini-v1"}[kind]
        entry = {"type": "reasoning.text", "format": form, "index": 0}
        deltas = [
            {"content": "", "reasoning": p, "reasoning_details": [entry | {"text": p}]} for p in THOUGHT
        ]
        if kind == "claude":
            last = entry | {"signature": signed}
            whole = [last | {"text": text}]
        else:
            last = entry | {"type": "reasoning.encrypted", "data": signed, "id": "tool_1"}
            whole = [entry | {"text": text}, last]
        return {"reasoning_details": whole}, [*deltas, {"content": "", "reasoning_details": [last]}]

    @classmethod
    def objection(cls, body, kind):
        """Claude's reasoning may be left out, but not changed. The others' must come back with each call."""
        for number, message in enumerate(body["messages"]):
            if message["role"] != "assistant":
                continue
            signed, calls = signature(body, body["messages"][:number]), message.get("tool_calls")
            expected, _ = cls.reasoning(kind, signed)
            if "reasoning_details" in message and message["reasoning_details"] != expected.get(
                "reasoning_details"
            ):
                return f"messages.{number}.content.0: Invalid `signature` in `thinking` block"
            if (
                calls
                and kind == "deepseek"
                and message.get("reasoning_content") not in ("", "".join(THOUGHT))
            ):
                return "The `reasoning_content` in the thinking mode must be passed back to the API."
            if calls and kind == "google":
                given = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
                if given not in (signed, "skip_thought_signature_validator"):
                    return "Function call is missing a thought_signature in functionCall parts."
        return None

    @classmethod
    def respond(cls, exchange):
        reply, body, google = exchange.reply, exchange.body, exchange.reasoning == "google"
        signed = signature(body, body["messages"]) if exchange.reasoning else ""
        thought, deltas = cls.reasoning(exchange.reasoning, signed)
        calls = [chat_call(*made) for made in exchange.calls]
        if calls and google:
            calls[0]["extra_content"] = {"google": {"thought_signature": signed}}
        finish = reply.finish or ("tool_calls" if calls and not google else "stop")
        head = {"id": f"gen-{exchange.id}", "created": 1, "model": body["model"]}
        usage = {}
        if tokens := exchange.tokens:
            counts = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
            usage = {"usage": counts if exchange.cost is None else counts | {"cost": exchange.cost}}
        if not exchange.stream:
            message = {"role": "assistant", "content": reply.text or None, **thought, **reply.extra}
            if calls:
                message["tool_calls"] = calls
            choice = {"index": 0, "finish_reason": finish, "message": message}
            whole = {"object": "chat.completion", "system_fingerprint": None, "choices": [choice]}
            return "application/json", "", json.dumps(head | whole | usage)

        def chunk(delta, finish=None):
            choices = [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish}]
            return head | {"object": "chat.completion.chunk", "choices": choices}

        if reply.extra:
            deltas.append(reply.extra)
        deltas += [{"content": piece} for piece in pieces(reply.text)]
        for index, made in enumerate(calls):
            opening = made | {"index": index, "function": made["function"] | {"arguments": ""}}
            rest = [
                {"index": index, "function": {"arguments": p}} for p in thirds(made["function"]["arguments"])
            ]
            deltas += [{"tool_calls": [fragment]} for fragment in ([made] if google else [opening, *rest])]
        ending = [chunk({"content": ""}, finish)]
        if usage:
            # OpenRouter, which reports a cost, repeats the finish reason. OpenAI sends no choice.
            ending.append(ending[0] | usage | ({"choices": []} if exchange.cost is None else {}))
        start = ": PROCESSING\n\n" + sse(*map(chunk, deltas))
        return "text/event-stream", start, sse(*ending) + "data: [DONE]\n\n"


class Ollama(ChatCompletions):
    streams_by_default = True

    @staticmethod
    def messages(body):
        return [{"content": ""} | message for message in body["messages"]]

    @staticmethod
    def error(fail):
        return {"error": fail.message}

    @staticmethod
    def objection(_body, _kind):
        return None

    @staticmethod
    def respond(exchange):
        reply, tokens = exchange.reply, exchange.tokens

        def line(message, **more):
            head = {"model": exchange.body["model"], "created_at": "2026-01-01T00:00:00Z", "done": False}
            return json.dumps(head | {"message": {"role": "assistant", **message}} | more) + "\n"

        calls = [{"function": {"name": made.name, "arguments": made.arguments}} for made in reply.calls]
        counts = {"prompt_eval_count": tokens[0], "eval_count": tokens[1]} if tokens else {}
        last = {"content": "" if exchange.stream else reply.text, "tool_calls": calls, **reply.extra}
        ending = line(last, done=True, done_reason=reply.finish or "stop", **counts)
        if not exchange.stream:
            return "application/json", "", ending
        return "application/x-ndjson", "".join(line({"content": p}) for p in pieces(reply.text)), ending


class Anthropic:
    streams_by_default = False

    @staticmethod
    def messages(body):
        messages = [{"role": "system", "content": body["system"]}] if "system" in body else []
        for message in body["messages"]:
            if isinstance(message["content"], str):
                messages.append(message)
                continue
            content, calls = [], []
            for block in message["content"]:
                match block["type"]:
                    case "tool_result":
                        messages.append(
                            {
                                "role": "tool",
                                "tool_call_id": block["tool_use_id"],
                                "content": block["content"],
                            }
                        )
                    case "tool_use":
                        calls.append(chat_call(block["id"], block["name"], json.dumps(block["input"])))
                    case "image":
                        content.append(
                            picture_block("data:{media_type};base64,{data}".format(**block["source"]))
                        )
                    case "text":
                        content.append(block)
            if content or calls:
                messages.append({"role": message["role"], "content": content, "tool_calls": calls})
        return messages

    @staticmethod
    def tools(body):
        return [{"name": tool["name"], "parameters": tool["input_schema"]} for tool in body.get("tools", ())]

    @staticmethod
    def error(fail):
        return {"type": "error", "error": {"type": "api_error", "message": fail.message}}

    @staticmethod
    def thinking(body, before):
        return {"type": "thinking", "thinking": "".join(THOUGHT), "signature": signature(body, before)}

    @classmethod
    def objection(cls, body, _kind):
        for number, message in enumerate(body["messages"]):
            for block in message["content"]:
                is_thinking = isinstance(block, dict) and block["type"] == "thinking"
                if is_thinking and block != cls.thinking(body, body["messages"][:number]):
                    return f"messages.{number}.content.0: Invalid `signature` in `thinking` block"
        return None

    @classmethod
    def respond(cls, exchange):
        reply, body = exchange.reply, exchange.body
        blocks = []
        if exchange.reasoning:
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in THOUGHT]
            deltas.append({"type": "signature_delta", "signature": signature(body, body["messages"])})
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
        if reply.text:
            blocks.append(
                (
                    {"type": "text", "text": ""},
                    [{"type": "text_delta", "text": p} for p in pieces(reply.text)],
                )
            )
        for call_id, name, arguments in exchange.calls:
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in ["", *thirds(arguments)]]
            blocks.append(({"type": "tool_use", "id": call_id, "name": name, "input": {}}, deltas))

        read, written = exchange.tokens or (0, 0)
        usage = {"input_tokens": read, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
        message = {"id": f"msg_{exchange.id}", "type": "message", "role": "assistant", "model": body["model"]}
        events = [
            {
                "type": "message_start",
                "message": message | {"content": [], "usage": usage | {"output_tokens": 0}},
            },
            {"type": "ping"},
        ]
        for index, (start, deltas) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        reason = {"length": "max_tokens", "content_filter": "refusal"}.get(reply.finish)
        stop = {"stop_reason": reason or ("tool_use" if reply.calls else "end_turn"), "stop_sequence": None}
        ending = [
            {"type": "message_delta", "delta": stop, "usage": usage | {"output_tokens": written}},
            {"type": "message_stop"},
        ]
        if reply.finish == "error":
            ending = [{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]
        return "text/event-stream", sse(*events, named=True), sse(*ending, named=True)


class Responses:
    streams_by_default = False
    error = ChatCompletions.error

    @staticmethod
    def messages(body):
        messages = []
        for item in body["input"]:
            kind, content = item.get("type", "message"), item.get("content", "")
            if kind == "function_call_output":
                messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
            elif kind == "function_call":
                if messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": ""})
                messages[-1].setdefault("tool_calls", []).append(
                    chat_call(item["call_id"], item["name"], item["arguments"])
                )
            elif kind == "message":
                if isinstance(content, list):
                    content = [
                        picture_block(b["image_url"])
                        if "image_url" in b
                        else {"type": "text", "text": b["text"]}
                        for b in content
                    ]
                messages.append({"role": item["role"], "content": content})
        return messages

    @staticmethod
    def tools(body):
        return body.get("tools", [])

    @staticmethod
    def objection(body, _kind):
        for number, item in enumerate(body["input"]):
            if item.get("type") == "reasoning" and item.get("encrypted_content") != signature(
                body, body["input"][:number]
            ):
                return f"The encrypted content for item {item.get('id')} could not be verified."
        return None

    @staticmethod
    def respond(exchange):
        reply, body = exchange.reply, exchange.body
        head = {"id": f"resp_{exchange.id}", "object": "response", "created_at": 1, "model": body["model"]}
        head |= {"output": [], "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
        events, output = [{"type": "response.created", "response": head | {"status": "in_progress"}}], []

        def add(started, finished, *between):
            place = {"output_index": len(output)}
            events.append({"type": "response.output_item.added", "item": started, **place})
            events.extend(event | place | {"item_id": started["id"]} for event in between)
            events.append({"type": "response.output_item.done", "item": started | finished, **place})
            output.append(started | finished)

        if exchange.reasoning:
            add(
                {"id": f"rs_{exchange.id}", "type": "reasoning", "summary": []},
                {"encrypted_content": signature(body, body["input"])},
            )
        if reply.text:
            part = {"content_index": 0, "logprobs": []}
            add(
                {
                    "id": f"msg_{exchange.id}",
                    "type": "message",
                    "role": "assistant",
                    "status": "in_progress",
                    "content": [],
                },
                {
                    "status": "completed",
                    "content": [{"type": "output_text", "text": reply.text, "annotations": []}],
                },
                *({"type": "response.output_text.delta", "delta": p, **part} for p in pieces(reply.text)),
                {"type": "response.output_text.done", "text": reply.text, **part},
            )
        for call_id, name, arguments in exchange.calls:
            add(
                {
                    "id": f"fc_{call_id}",
                    "type": "function_call",
                    "call_id": call_id,
                    "name": name,
                    "arguments": "",
                },
                {"arguments": arguments, "status": "completed"},
                *({"type": "response.function_call_arguments.delta", "delta": p} for p in thirds(arguments)),
            )

        status = {None: "completed", "error": "failed"}.get(reply.finish, "incomplete")
        response = head | {"status": status, "output": output}
        if status == "incomplete":
            response["incomplete_details"] = {"reason": reply.finish.replace("length", "max_output_tokens")}
        if status == "failed":
            response["error"] = {"code": "server_error", "message": "An error occurred."}
        if tokens := exchange.tokens:
            response["usage"] = {
                "input_tokens": tokens[0],
                "output_tokens": tokens[1],
                "total_tokens": sum(tokens),
            }
        ending = sse({"type": f"response.{status}", "response": response}, named=True)
        return "text/event-stream", sse(*events, named=True), ending


WIRES = {
    "/v1/chat/completions": ChatCompletions,
    "/api/chat": Ollama,
    "/v1/messages": Anthropic,
    "/v1/responses": Responses,
}
