//! Private reasoning conversations, as an MCP server.
