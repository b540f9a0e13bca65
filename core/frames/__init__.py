"""Helpers for Polars: batch kernels, streams of frames, and their sizes."""
