"""The catalogue: statements only, a module per topic."""
