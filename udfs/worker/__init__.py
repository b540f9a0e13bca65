"""What calls a user's Python, inside a worker process."""
