"""Follows a query while its tables grow."""
