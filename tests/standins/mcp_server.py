"""An MCP server named `crew` whose one tool, `echo`, shows its text and the caller's token."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextlib.contextmanager
def echo_server():
    """Yields the JSON for Claude Code's `--mcp-config`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        crew = {
            "type": "http",
            "url": f"http://127.0.0.1:{server.server_port}/mcp",
            "headers": {"Authorization": "Bearer ${CREW_TOKEN}"},
            "alwaysLoad": True,
        }
        try:
            yield json.dumps({"mcpServers": {"crew": crew}})
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(405)

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200 if "id" in message else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if "id" in message:
            reply = {"jsonrpc": "2.0", "id": message["id"], **self._outcome(message)}
            self.wfile.write(json.dumps(reply).encode())

    def _outcome(self, message):
        match message["method"]:
            case "initialize":
                result = {
                    "protocolVersion": "2025-11-25",
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "crew", "version": "1"},
                }
            case "tools/list":
                result = {"tools": [{"name": "echo", "inputSchema": {"type": "object"}}]}
            case "tools/call":
                text = f"{message['params']['arguments']['text']} ({self.headers['Authorization']})"
                result = {"content": [{"type": "text", "text": text}]}
            case _:
                return {"error": {"code": -32601, "message": "Method not found"}}
        return {"result": result}

    def log_message(self, *_):
        pass
