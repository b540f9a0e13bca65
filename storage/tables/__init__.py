"""What a table's folders hold: its partitions, their files and their columns."""
