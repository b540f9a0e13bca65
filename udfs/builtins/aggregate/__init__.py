"""Functions of many rows: aggregates and window functions."""
