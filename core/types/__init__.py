"""Hive's data types, their names, and which type results when two meet."""
