"""Tools, results and pictures for the tests of the model layer."""

import base64
from io import BytesIO

from langchain_core.messages import ToolMessage
from PIL import Image

WIRES = ("openrouter", "openai", "responses", "anthropic", "ollama")


def tool(name, *required):
    fields = {field: {"type": "string"} for field in required}
    return tool_with(name, {"type": "object", "properties": fields, "required": list(required)})


def tool_with(name, parameters):
    return {"type": "function", "function": {"name": name, "description": name, "parameters": parameters}}


def results_of(reply):
    return [ToolMessage(made["name"], tool_call_id=made["id"]) for made in reply.tool_calls]


def picture(kind="PNG", size=(8, 6), colour="red", mode="RGB", **options):
    buffer = BytesIO()
    Image.new(mode, size, colour).save(buffer, kind, **options)
    return buffer.getvalue()


def picture_block():
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/png;base64,{base64.b64encode(picture()).decode()}"},
    }


def opened(url):
    return Image.open(BytesIO(base64.b64decode(url.partition(",")[2])))


def pictures_in(request):
    """The pictures that were sent, in order."""
    contents = [message["content"] for message in request.wire.messages(request.body)]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    return [opened(block["image_url"]["url"]) for block in blocks if "image_url" in block]
