"""Plans a query, one clause a module."""
