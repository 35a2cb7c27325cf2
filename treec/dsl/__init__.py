"""The tree language."""
