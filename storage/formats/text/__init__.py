"""From the bytes of a text file to the lines that a SerDe parses."""
