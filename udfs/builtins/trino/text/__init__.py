"""Trino's functions of text and bytes."""
