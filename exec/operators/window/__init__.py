"""Window functions, over partitions that fit in memory and those that do not."""
