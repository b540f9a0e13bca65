"""Arithmetic, comparisons, logic and conditionals."""
