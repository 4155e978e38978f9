"""OpenTelemetry spans, as a collector gets them."""

import json
import os
import sys

import pytest

from agents.telemetry import export
from tests.fakes.model import Fail, call
from tests.fakes.otlp import FakeCollector

CHAT = ("chat scripted", [])


@pytest.fixture
async def collector(monkeypatch):
    async with FakeCollector() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.origin)
        yield collector


async def test_a_turn_is_a_tree_of_spans_that_hold_no_text(team, collector, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=blue")
    team.model.tokens = (90, 10)
    team.soul("orchestrator", "tools: [clerk]")
    team.soul("clerk", "tools: [calculate]")
    await team.start()

    async with export.exporting(os.environ):
        await team.say(
            "A zebra question",
            call("clerk", task="A zebra task"),
            call("calculate", expression="zebra +"),
            "A zebra result.",
            "A zebra answer.",
        )

    clerk = ("invoke_agent clerk", [CHAT, ("execute_tool calculate", []), CHAT])
    assert collector.tree() == [("invoke_agent orchestrator", [CHAT, clerk, CHAT])]
    assert b"zebra" not in collector.received
    chat, [tool], turn = collector.spans[0], collector.named("execute_tool calculate"), collector.spans[-1]
    assert (chat.kind, tool.kind, turn.kind) == ("CLIENT", "INTERNAL", "INTERNAL")
    expected = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "scripted",
        "gen_ai.usage.input_tokens": 90,
        "gen_ai.usage.output_tokens": 10,
        "gen_ai.response.finish_reasons": ["tool_calls"],
        "gen_ai.conversation.id": team.turn.thread_id,
    }
    assert {key: chat.attributes[key] for key in expected} == expected
    assert (tool.failed, tool.attributes["error.type"], turn.failed) == (True, "tool_error", False)
    assert (turn.attributes["gen_ai.provider.name"], turn.attributes["threadcrew.outcome"]) == (
        "openai",
        "answer",
    )
    assert (turn.resource["service.name"], collector.headers["x-team"]) == ("threadcrew", "blue")


async def test_a_question_is_no_error_and_a_failure_gives_only_its_kind(team, collector, monkeypatch):
    monkeypatch.setenv("OTEL_SERVICE_NAME", "helpdesk")
    await team.start()

    async with export.exporting(os.environ):
        await team.say("Which?", call("ask_user", question="Which zebra?"))
        await team.say("Again", Fail(401, message="A zebra refused."))

    assert [(span.name, span.failed) for span in collector.spans] == [
        ("chat scripted", False),
        ("execute_tool ask_user", False),
        ("invoke_agent orchestrator", False),
        ("chat scripted", True),
        ("invoke_agent orchestrator", True),
    ]
    assert b"zebra" not in collector.received
    assert collector.spans[0].resource["service.name"] == "helpdesk"


async def test_text_goes_out_when_it_is_asked_for_but_no_secret(team, collector, monkeypatch):
    monkeypatch.setenv(export.CAPTURE, "True")
    monkeypatch.setenv("SHOP_TOKEN", team.secret)
    await team.start()

    async with export.exporting(os.environ):
        await team.say(f"Add, with {team.secret}", call("calculate", expression="1 + 2"), "Three.")

    [tool], last = collector.named("execute_tool calculate"), collector.named("chat scripted")[-1]
    assert json.loads(tool.attributes["gen_ai.tool.call.arguments"]) == {"expression": "1 + 2"}
    *_, asked, called, result = json.loads(last.attributes["gen_ai.input.messages"])
    assert asked["parts"][0]["content"].endswith("Add, with [secret]")
    assert (called["parts"][0]["type"], result["parts"][0]["type"]) == ("tool_call", "tool_call_response")
    assert json.loads(last.attributes["gen_ai.output.messages"]) == [
        {"role": "assistant", "parts": [{"type": "text", "content": "Three."}], "finish_reason": "stop"}
    ]
    assert team.secret.encode() not in collector.received


@pytest.mark.parametrize(
    ("variables", "told"),
    [
        ({"OTEL_SDK_DISABLED": "TRUE"}, ""),
        ({"OTEL_TRACES_EXPORTER": "none"}, ""),
        ({"OTEL_TRACES_EXPORTER": "zipkin"}, "otlp or none"),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "http/json"}, "http/protobuf or grpc"),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "opentelemetry-exporter-otlp-proto-grpc"),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "localhost:4318"}, "http://"),
    ],
)
async def test_variables_that_cannot_be_followed_say_why_and_stop_nothing(collector, caplog, variables, told):
    async with export.exporting({**os.environ, **variables}):
        assert export.active is None

    assert told in caplog.text
    assert bool(told) == bool(caplog.text)


async def test_the_extra_is_named_when_it_is_missing(collector, caplog, monkeypatch):
    [working] = await export.check_export(os.environ)
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)

    async with export.exporting(os.environ):
        [missing] = await export.check_export(os.environ)

    assert (working.warning, missing.warning) == (False, True)
    assert "threadcrew[otel]" in missing.detail
    assert missing.detail in caplog.text


async def test_a_turn_needs_nothing_of_opentelemetry_while_it_is_off(team, monkeypatch):
    for name in ["opentelemetry", *(name for name in sys.modules if name.startswith("opentelemetry"))]:
        monkeypatch.setitem(sys.modules, name, None)
    await team.start()

    async with export.exporting({"OTEL_SERVICE_NAME": "helpdesk"}):
        answer = await team.say("Add", call("calculate", expression="1 +"), "It cannot be added.")

    assert answer.said == "It cannot be added."
