"""An MCP result as a message. Each part of it is shown, saved in the workspace, or named as left out."""

import json
import mimetypes
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Annotated, Any

from langchain_core.messages import ToolMessage
from mcp import types
from pydantic import BaseModel, Field, model_validator

from agents.context import current_turn

FOLDER = "tool-results"
MAX_FILES = 16
MAX_BYTES = 25_000_000
"""The most that the files of one result may hold together."""
_EXTENSIONS = {"image/webp": ".webp", "audio/wav": ".wav"}
"""Python knows these only from a system table."""


class ToolResult(BaseModel):
    """Unlike the SDK's own result, this keeps the rest when one part is missing or of an unknown kind."""

    content: list[Annotated[types.ContentBlock | Any, Field(union_mode="left_to_right")]] = []
    structured: Any = Field(None, alias="structuredContent")
    failed: bool = Field(False, alias="isError")

    @model_validator(mode="before")
    @classmethod
    def _tolerate_slips(cls, result: Any) -> Any:
        """Go writes an empty list as null, and some servers send a lone part or a bare text."""
        if not isinstance(result, dict):
            return result
        fields = {key: value for key, value in result.items() if value is not None}
        content = fields.get("content", [])
        # `toolResult` is the protocol's first name for structured content.
        return {
            "structuredContent": fields.get("toolResult"),
            **fields,
            "content": content if isinstance(content, list) else [content],
        }


async def to_message(result: ToolResult, redact: Callable[[str], str]) -> ToolMessage:
    files = _Files()
    parts = [_describe(block, files) for block in result.content]
    data = result.structured
    if data is not None and not _is_repeated(data, parts):
        parts.append(json.dumps(data, ensure_ascii=False))
    if files.contents:
        await current_turn().files.save(files.contents)
    return ToolMessage(
        redact("\n".join(filter(None, parts))),
        tool_call_id="",
        status="error" if result.failed else "success",
        response_metadata={"images": files.images} if files.images else {},
    )


@dataclass
class _Files:
    contents: dict[str, bytes] = field(default_factory=dict)
    images: list[str] = field(default_factory=list)

    def add(self, what: str, encoded: str, mime_type: str) -> str:
        """Keep the content to be saved, and give what the model is told of it."""
        what, mime_type = f"{what} ({mime_type})", mime_type.partition(";")[0].strip().lower()
        try:
            # Some servers send a whole data URL, or leave out the padding.
            content = b64decode(encoded.rpartition(",")[2] + "==", altchars="-_")
        except ValueError:
            content = b""
        if not content:
            return f"[{what} was left out: its data is empty or damaged.]"
        # Text stays out of the workspace, where a secret in it would not be redacted.
        with suppress(UnicodeDecodeError):
            if b"\0" not in content and mime_type != "application/pdf":
                return f"[{what}:]\n{content.decode('utf-8-sig')}"
        if (
            len(self.contents) >= MAX_FILES
            or sum(map(len, self.contents.values())) + len(content) > MAX_BYTES
        ):
            return f"[{what} was left out: a result may hold {MAX_FILES} files and {MAX_BYTES / 1e6:g} MB.]"
        extension = _EXTENSIONS.get(mime_type) or mimetypes.guess_extension(mime_type) or ".bin"
        path = f"{FOLDER}/{sha256(content).hexdigest()[:12]}{extension}"
        if mime_type.startswith("image/") and path not in self.contents:
            self.images.append(path)
        self.contents[path] = content
        return f"[{what} of {len(content):,} bytes is saved as /workspace/{path}.]"


def _describe(block: object, files: _Files) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent():
            return files.add("A picture", block.data, block.mimeType)
        case types.AudioContent():
            return files.add("Audio that you cannot hear", block.data, block.mimeType)
        case types.ResourceLink():
            about = "; ".join(filter(None, [block.title or block.name, block.description, block.mimeType]))
            return f"[A link to the resource {block.uri} ({about}). Its content was not sent.]"
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"[The resource {resource.uri} holds:]\n{resource.text}"
        case types.EmbeddedResource(resource=types.BlobResourceContents() as blob):
            return files.add(f"The resource {blob.uri}", blob.blob, blob.mimeType or "no type")
        # The SDK refuses a whole part for a slip beside its text, such as a file name for a URI.
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case {"type": "resource", "resource": {"uri": uri, "text": str(text)}}:
            return f"[The resource {uri} holds:]\n{text}"
        case {"type": "resource", "resource": {"uri": uri, "blob": str(encoded), **rest}}:
            return files.add(f"The resource {uri}", encoded, str(rest.get("mimeType") or "no type"))
    return f"[A part that is malformed or of an unknown kind. It begins: {json.dumps(block)[:2000]}]"


def _is_repeated(data: Any, parts: list[str]) -> bool:
    """The protocol advises servers to send structured content as text too. Python's SDK wraps it in `result`."""
    values = [_parsed(part) for part in parts]
    return data == {"result": values} or any(data in (one, {"result": one}) for one in [*values, *parts])


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
