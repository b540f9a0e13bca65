"""Queries and writes over Parquet tables."""
