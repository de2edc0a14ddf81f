"""Compiling ordinary Python objects with their methods, for code that we did not write.

`heap` copies objects to where machine code can work on them, and back. `program` loads and calls that code. Only
`compiler/` needs Numba, and only when nothing is cached.
"""
