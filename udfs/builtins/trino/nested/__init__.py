"""Trino's functions of arrays and maps."""
