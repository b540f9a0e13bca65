"""The scanners' inner loops, which Numba compiles. Only compiling imports those that use it."""
