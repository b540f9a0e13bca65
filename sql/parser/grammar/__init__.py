"""The grammar of queries and expressions, as a subclass of sqlglot's parser."""
