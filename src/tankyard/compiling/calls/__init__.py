"""Small Python functions as machine code that Python calls directly. Whatever is unusual is left to the function."""
