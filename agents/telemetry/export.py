"""Reads the standard `OTEL_` variables, and sends spans where they say."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from agents.redaction import Redactor
from agents.seam import Check, SetupError

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SpanExporter
    from opentelemetry.trace import Tracer

log = logging.getLogger(__name__)

ENDPOINTS = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")
PROTOCOLS = ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
EXPORTER = "OTEL_TRACES_EXPORTER"
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
LAST_BATCH_SECONDS = 2
NEEDS_EXTRA = (
    "An OTEL_ variable asks for spans, but the `otel` extra is not installed, so none are sent. "
    "Install `threadcrew[otel]` as docs/deployment.md#extras says, or set OTEL_SDK_DISABLED=true."
)
NEEDS_GRPC = (
    "OTEL_EXPORTER_OTLP_PROTOCOL is grpc, which the `otel` extra does not bring, so no spans are sent. "
    "Set it to http/protobuf (usually port 4318), or `pip install opentelemetry-exporter-otlp-proto-grpc`."
)


@dataclass(frozen=True)
class Export:
    tracer: "Tracer"
    redact: Redactor
    with_content: bool
    """The operator has asked for the text of messages, arguments and results."""


active: Export | None = None
"""None while spans are off."""


def _value(environ: Mapping[str, str], *names: str) -> str:
    """Return the first of these variables that is set. The specification ignores the letter case of choices."""
    return next((value for name in names if (value := environ.get(name, "").strip().lower())), "")


def is_wanted(environ: Mapping[str, str]) -> bool:
    if _value(environ, "OTEL_SDK_DISABLED") == "true" or _value(environ, EXPORTER) == "none":
        return False
    return bool(_value(environ, EXPORTER, *ENDPOINTS))


def _exporter(environ: Mapping[str, str]) -> "SpanExporter":
    """The exporter reads its endpoint, headers and certificates itself. Raises `SetupError`."""
    try:
        import_module("opentelemetry.sdk.trace")
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    except ImportError:
        raise SetupError(NEEDS_EXTRA) from None
    if "otlp" not in map(str.strip, (_value(environ, EXPORTER) or "otlp").split(",")):
        raise SetupError(f"{EXPORTER} can be otlp or none. With any other value no spans are sent.")
    protocol = _value(environ, *PROTOCOLS) or "http/protobuf"
    if protocol == "grpc":
        try:
            grpc = import_module("opentelemetry.exporter.otlp.proto.grpc.trace_exporter")
        except ImportError:
            raise SetupError(NEEDS_GRPC) from None
        exporter: SpanExporter = grpc.OTLPSpanExporter()
        return exporter
    if protocol != "http/protobuf":
        raise SetupError(f"{PROTOCOLS[1]} can be http/protobuf or grpc. With {protocol} no spans are sent.")
    if (endpoint := _value(environ, *ENDPOINTS)) and urlsplit(endpoint).scheme not in ("http", "https"):
        raise SetupError(f"{ENDPOINTS[1]} has to start with http:// or https://, so no spans are sent.")
    return OTLPSpanExporter()


def _provider(environ: Mapping[str, str]) -> "TracerProvider":
    """It is not made the global one, so that no library adds spans that hold people's text."""
    exporter = _exporter(environ)
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create({"service.name": "threadcrew"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


@asynccontextmanager
async def exporting(environ: Mapping[str, str]) -> AsyncIterator[None]:
    """Send spans while this is entered. Hosts set these variables for every service, so a fault stops nothing."""
    global active
    provider = None
    try:
        provider = _provider(environ) if is_wanted(environ) else None
    except SetupError as error:
        log.error("%s", error)
    except (ValueError, OSError) as error:
        log.error("An OTEL_ variable cannot be used, so no spans are sent: %s", error)
    if not provider:
        yield
        return
    with_content = _value(environ, CAPTURE) in ("true", "span_only", "span_and_event")
    active = Export(provider.get_tracer("threadcrew"), Redactor(environ), with_content)
    try:
        yield
    finally:
        active = None
        await _shut_down(provider)


async def _shut_down(provider: "TracerProvider") -> None:
    """The SDK takes no deadline here, and retries a dead collector for longer than hosts wait for an exit."""
    sending = threading.Thread(target=provider.shutdown, daemon=True)
    sending.start()
    await asyncio.to_thread(sending.join, LAST_BATCH_SECONDS)
    if sending.is_alive():
        log.warning(
            "The collector did not take the last spans in %s s, so they are lost.", LAST_BATCH_SECONDS
        )


async def check_export(environ: Mapping[str, str]) -> list[Check]:
    """Send the collector an empty batch, for `threadcrew doctor`."""
    name = "OpenTelemetry"
    try:
        exporter = _exporter(environ)
    except (SetupError, ValueError, OSError) as error:
        return [Check(name, True, str(error), warning=True)]
    result = await asyncio.to_thread(exporter.export, [])
    exporter.shutdown()
    if result is type(result).SUCCESS:
        return [Check(name, True, "the collector takes spans")]
    fix = f"The collector did not take a batch. Check {ENDPOINTS[1]} and OTEL_EXPORTER_OTLP_HEADERS."
    return [Check(name, True, fix, warning=True)]
