"""The metastore in PostgreSQL, which several machines can share."""
