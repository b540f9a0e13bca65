"""Refusing, before anything runs, a constant that could only give NULL or nonsense."""
