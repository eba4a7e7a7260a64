"""The HTTP interface. The only layer that picks status codes."""
