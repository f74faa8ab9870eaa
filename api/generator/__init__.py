"""Turns the API tables into headers and entry points; see api/README.md."""
