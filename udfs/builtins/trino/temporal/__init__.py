"""Trino's functions of dates and times."""
