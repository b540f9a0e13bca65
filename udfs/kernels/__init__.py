"""Vectorized computations that several built-in functions share."""
