"""The logical plan: its nodes, and ways to walk, print, compare and size it."""
