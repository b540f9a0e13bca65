"""Statements that create, alter or drop something in the catalog."""
