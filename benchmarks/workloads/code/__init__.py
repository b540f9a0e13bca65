"""Built-in functions, and users' Python and scripts."""
