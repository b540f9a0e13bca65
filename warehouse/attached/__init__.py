"""Other systems' catalogs, attached under a name: Hive's metastore, Glue and Iceberg REST."""
