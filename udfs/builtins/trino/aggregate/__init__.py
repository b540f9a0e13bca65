"""Trino's aggregates and window functions."""
