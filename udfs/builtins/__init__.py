"""The built-in functions. Each is declared once, and each module holds one family."""
