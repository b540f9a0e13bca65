"""The audit log: who ran what on a server, from where, when, and how it ended."""
