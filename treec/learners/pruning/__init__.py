"""Cutting grown trees back: by cost-complexity, on held-out rows, as C4.5 does, or from a stored model."""
