"""Reads Delta Lake tables, whose log it replays through Warre's own filesystems."""
