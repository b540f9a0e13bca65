"""The functions of Trino's dialect: its own, and the names of those that it shares with Hive."""
