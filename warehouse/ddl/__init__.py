"""Checks definitions of tables and views, and writes them back as text."""
