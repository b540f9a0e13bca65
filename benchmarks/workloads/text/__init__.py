"""Scans of logs, CSV and JSON."""
