"""Host tools, MCP tools and plain functions, understood from their names and arguments."""
