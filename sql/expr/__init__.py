"""Typed expressions: how they are built, printed, and lowered to Polars."""
