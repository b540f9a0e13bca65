"""Runs scheduled queries when they are due."""
