"""Trino's rules for casts, comparisons and TRY."""
