"""The assistant's door: read-only MCP tools, each about the one user who is asking."""
