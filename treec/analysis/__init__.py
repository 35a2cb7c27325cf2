"""Decision problems: solving them, and their best policy as a model."""
