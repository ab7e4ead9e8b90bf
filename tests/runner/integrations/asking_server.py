"""An MCP server on standard streams. Its tool `paint` shows a form, and gives the reply."""

import json
import sys

FORM = {
    "type": "object",
    "properties": {
        "colour": {"type": "string", "enum": ["red", "blue"]},
        "coats": {"type": "integer"},
    },
    "required": ["colour", "coats"],
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def finish(call, reply):
    text = f"The form's reply: {json.dumps(reply, sort_keys=True)}"
    send(id=call, result={"content": [{"type": "text", "text": text}]})


def serve():
    for message in map(json.loads, sys.stdin):
        match message:
            case {"method": "initialize", "id": number, "params": client}:
                takes_forms = "elicitation" in client["capabilities"]
                about = {"capabilities": {"tools": {}}, "protocolVersion": "2025-06-18"}
                send(id=number, result=about | {"serverInfo": {"name": "shop", "version": "1"}})
            case {"method": "tools/list", "id": number}:
                tool = {"name": "paint", "inputSchema": {"type": "object", "properties": {}}}
                send(id=number, result={"tools": [tool | {"description": "Paints."}]})
            case {"method": "tools/call", "id": call} if takes_forms:
                form = {"message": "How shall I paint it?", "requestedSchema": FORM}
                send(id="form", method="elicitation/create", params=form)
            case {"method": "tools/call", "id": call}:
                finish(call, "unsupported")
            case {"id": "form"}:
                finish(call, message.get("result"))
            case {"id": number}:
                send(id=number, error={"code": -32601, "message": "Method not found"})


if __name__ == "__main__":
    serve()
