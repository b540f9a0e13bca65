"""The scanners' inner loops. Those that need Numba are imported only in order to compile them."""
