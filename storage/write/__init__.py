"""From a task's rows to staged files."""
