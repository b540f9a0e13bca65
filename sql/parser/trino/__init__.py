"""Trino's grammar, as the ways in which it differs from Hive's."""
