"""Apache Iceberg tables. pyiceberg reads and writes their metadata, and our tasks their rows."""
