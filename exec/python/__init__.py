"""The pool of worker processes that run users' Python, and the calls that operators send it."""
