"""Growing, pruning and scoring put together, for one tree or a forest."""
