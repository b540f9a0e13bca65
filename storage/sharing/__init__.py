"""A warehouse that several machines share, with its metastore in PostgreSQL."""
