"""RESTORE: plans how an entry of the trash comes back, and makes that an ordinary commit."""
