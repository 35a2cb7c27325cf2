"""Evidence about a model: verify, check and diff."""
