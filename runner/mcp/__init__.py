"""The runner's commands as MCP tools, for its agents and for an operator's own clients.

The SDK is slow to load and large, so only `protocol` imports it, and only when it is first needed.
"""

from crewline.runner.mcp.gateway import Gateway, mcp_url
from crewline.runner.mcp.guard import PATH, App

__all__ = ["PATH", "App", "Gateway", "mcp_url"]
