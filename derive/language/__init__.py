"""The statement language: SymPy expressions of symbolic size, kept as they were written."""
