"""Fills a materialized view, reading only what is new where that gives the same rows."""
