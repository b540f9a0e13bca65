"""Trino's operators, conditionals and conversions."""
