"""Statements that change only the session."""
