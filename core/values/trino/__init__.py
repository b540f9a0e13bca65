"""The values of Trino's own types, and the text forms in which it differs from Hive."""
