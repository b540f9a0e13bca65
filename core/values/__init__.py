"""What values mean in Hive: casts, decimals, times, and their text forms."""
