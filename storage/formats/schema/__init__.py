"""Matches the columns and types of self-describing files to a table's."""
