"""Rewrites from IR to IR that keep a model's answers."""
