"""Keeps the files that statements replaced or dropped, until they expire or are purged."""
