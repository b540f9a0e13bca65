"""Takes a query from its text to a running job, with what the session adds to it."""
