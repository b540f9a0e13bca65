"""Trino's functions of JSON."""
