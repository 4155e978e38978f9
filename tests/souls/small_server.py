"""A small MCP server on the standard library, so that it starts at once. `answer` also serves over HTTP."""

import json
import os
import sys

TOOLS = ["echo", "environment", "hang", "die", "files.read", "files/read", "long" * 20, "give"]
SCHEMAS = {
    "echo": {
        "type": "object",
        "anyOf": [{"$ref": "#/$defs/page"}, {"properties": {"id": {"type": "integer"}}, "required": ["id"]}],
        "$defs": {
            "page": {
                "properties": {"title": {"type": "string"}, "parent": {"$ref": "#/$defs/page"}},
                "required": ["title"],
            }
        },
    }
}


def answer(request):
    method, params = request.get("method"), request.get("params", {})
    if "id" not in request or params.get("name") == "hang":
        return None
    result = {}
    if method == "initialize":
        info = {"name": "small", "version": "1"}
        result = {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": info,
        }
    elif method == "tools/list":
        tools = [{"name": name, "inputSchema": SCHEMAS.get(name, {"type": "object"})} for name in TOOLS]
        result = {"tools": tools[3:]} if params.get("cursor") else {"tools": tools[:3], "nextCursor": "more"}
    elif params.get("name") == "give":
        result = params["arguments"]["result"]
    elif method == "tools/call":
        if params["name"] == "die":
            sys.exit(1)
        told = {**os.environ, "pid": os.getpid()} if params["name"] == "environment" else params
        result = {"content": [{"type": "text", "text": json.dumps(told)}]}
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


if __name__ == "__main__":
    for line in sys.stdin:
        if reply := answer(json.loads(line)):
            print(json.dumps(reply), flush=True)
