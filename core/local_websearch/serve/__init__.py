"""The ways in: MCP tools and the command line, and the rendering of their replies."""
