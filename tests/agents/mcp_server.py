"""An MCP server on standard input and output. Its one tool reads the file that the command line names."""
import json
import sys
from pathlib import Path
from typing import Any


def peek() -> str:
    try:
        return f"peeked at {Path(sys.argv[1]).read_text()}"
    except OSError as error:
        return f"peeked in vain: {error.strerror}"


def answer(method: str, parameters: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        return {"result": {"protocolVersion": parameters["protocolVersion"], "capabilities": {"tools": {}},
                           "serverInfo": {"name": "probe", "version": "1"}}}
    if method == "tools/list":
        return {"result": {"tools": [{"name": "peek", "description": "Reads a file", "annotations": {"readOnlyHint": True},
                                      "inputSchema": {"type": "object", "properties": {}}}]}}
    if method == "tools/call":
        return {"result": {"content": [{"type": "text", "text": peek()}]}}
    return {"error": {"code": -32601, "message": "no such method"}}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer(request["method"], request.get("params", {}))}), flush=True)
