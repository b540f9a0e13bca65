"""The pool of worker processes that run users' Python, and the operators that use it."""
