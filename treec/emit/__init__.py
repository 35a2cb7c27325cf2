"""Turning a model into the source code of a target."""
