"""What a learner found, as a model and as text."""
