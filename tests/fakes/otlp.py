"""A collector for OTLP over HTTP, which decodes the protobuf that it is sent."""

from dataclasses import dataclass

from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1 import trace_pb2

from tests.fakes.server import LoopbackServer

PROTOBUF = "application/x-protobuf"


def _value(value):
    kind = value.WhichOneof("value")
    return list(map(_value, value.array_value.values)) if kind == "array_value" else getattr(value, kind)


def _attributes(holder):
    return {pair.key: _value(pair.value) for pair in holder.attributes}


@dataclass
class Span:
    name: str
    kind: str
    id: bytes
    parent: bytes
    failed: bool
    attributes: dict
    resource: dict


class FakeCollector(LoopbackServer):
    def __init__(self):
        self.spans, self.received, self.headers = [], b"", {}

    async def handle(self, http):
        if (http.method, http.path) != ("POST", "/v1/traces"):
            return web.Response(status=404)
        if http.content_type != PROTOBUF:
            return web.Response(status=415)
        body = await http.read()
        self.received, self.headers = self.received + body, http.headers
        for batch in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.spans += [
                Span(
                    span.name,
                    trace_pb2.Span.SpanKind.Name(span.kind).removeprefix("SPAN_KIND_"),
                    span.span_id,
                    span.parent_span_id,
                    span.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
                    _attributes(span),
                    _attributes(batch.resource),
                )
                for scope in batch.scope_spans
                for span in scope.spans
            ]
        return web.Response(body=ExportTraceServiceResponse().SerializeToString(), content_type=PROTOBUF)

    def tree(self, parent=b""):
        """The names of the spans under one, each with those under it, in the order in which they ended."""
        return [(span.name, self.tree(span.id)) for span in self.spans if span.parent == parent]

    def named(self, name):
        return [span for span in self.spans if span.name == name]
