"""Mined relations to training data. Knows nothing of the models."""
