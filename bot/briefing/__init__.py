"""What an agent is told about its thread, besides the request."""
