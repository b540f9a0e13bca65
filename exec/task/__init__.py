"""Runs one task: its fragment of the plan, as one Polars pipeline."""
