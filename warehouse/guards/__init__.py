"""Holds a confined session to what its operator allows: docs/reference/server-access.md."""
