"""Trino's functions of numbers."""
