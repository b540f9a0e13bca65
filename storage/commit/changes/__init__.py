"""Each kind of write as a value: what it locks, and what it does to the catalog and to folders."""
