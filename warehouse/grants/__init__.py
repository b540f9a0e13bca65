"""Holds a server's users to what they own and were granted: docs/reference/grants.md."""
