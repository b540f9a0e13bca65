"""Roles, privileges and owners."""
