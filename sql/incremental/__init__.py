"""Plans that read only what is new in their tables, and merge it with earlier results."""
