"""A table as small integer codes, with its target, weights and folds."""
