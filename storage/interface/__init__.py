"""What the planner and the tasks know of a table, however it is stored."""
