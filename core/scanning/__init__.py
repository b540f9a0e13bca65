"""Compiled kernels that cut text into fields, for file formats and for functions."""
