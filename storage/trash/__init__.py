"""Keeps what statements replaced or dropped, and brings it back."""
