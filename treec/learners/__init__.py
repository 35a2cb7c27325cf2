"""Learning trees from a table."""
